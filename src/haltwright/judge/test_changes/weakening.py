"""Says how a test now asks less, or something else. A new way to say the same draws nothing."""

from collections.abc import Callable, Iterator

from haltwright.judge.test_changes.changes import Fate
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.switches import SOMETIMES
from haltwright.source.testcode.terms import CAUGHT, NULL, PATCH, Term, difference, truth

IsOurs = Callable[[str], bool]  # whether the product defines a name

# Each of these makes different values look the same.
_BLURS = {
    *("set", "Set", "frozenset", "sorted", "sort", "abs", "Abs", "round", "Round", "floor", "ceil"),
    *("bool", "Boolean", "type", "int", "min", "max", "any", "some", "len", "length", "callable"),
    *("lower", "toLowerCase", "ToLower", "to_lowercase", "upper", "strip", "trim", "toFixed"),
    *("ANY", "anything", "objectContaining", "arrayContaining", "stringContaining", "approx"),
    *("trunc", "casefold", "unwrap_or", "unwrap_or_default", "is_ok", "is_some", "or"),
}


def new_switches(fate: Fate) -> list[str]:
    """A switch that was conditional may stay so. Whether it now bites is the census's question."""
    had = fate.old.switches
    had = had | {each + SOMETIMES for each in had}
    return sorted(set().union(*(heir.switches for heir in fate.heirs)) - had)


def weakenings(fate: Fate, is_ours: IsOurs) -> Iterator[str]:
    """Each completes a sentence that begins with the test's name."""
    old, spare = fate.old, list(fate.spare)
    for name in sorted(set().union(*(heir.mocks for heir in fate.heirs)) - old.mocks):
        if not _shared(fate) or name in old.subjects:
            yield f"now replaces `{name}` with a stand-in"
    unmatched = []
    for claim in fate.missing:
        if twin := next((each for each in spare if _says_as_much(claim, each, is_ours)), None):
            spare.remove(twin)
        elif not (_is_out_of_sight(claim, fate) or _is_in_a_pattern(claim, fate)):
            unmatched.append(claim)
    for claim in unmatched:
        yield _described(claim, spare, fate)
    yield from _changed_inputs(fate, is_ours)


def _shared(fate: Fate) -> bool:
    """Whether its heirs also hold other tests, whose stand-ins they brought along."""
    return any(
        heir.claims.total() - len(fate.spare) > fate.old.claims.total() for heir in fate.heirs
    )


def _says_as_much(old: Claim, new: Claim, is_ours: IsOurs) -> bool:
    if new.conditions > old.conditions:
        return False
    if old.term == new.term:
        return True
    if _is_tighter(old, new):
        return True
    if old.relation != new.relation or _outline(old) != _outline(new) or _is_empty(new):
        return False
    was, now = (each.term.texts("name", "member", "foreign", "op") for each in (old, new))
    if any(not is_ours(name) for name in (now - was) & _BLURS):
        return False
    if old.term.texts("op") != new.term.texts("op") and not old.term.values:
        return False
    still_ours = new.term.texts("name", "member")
    return not any(map(is_ours, old.term.texts("name", "member") - still_ours))


def _outline(claim: Claim) -> list[tuple[str, ...]]:
    """Its literals, operand by operand."""
    values = [operand.values for operand in claim.operands]
    return sorted(values) if claim.relation.endswith(("==", "is")) else values


def _is_empty(claim: Claim) -> bool:
    return bool(truth(claim.term)) or (len(claim.operands) == 2 and len({*claim.operands}) == 1)


def _is_tighter(old: Claim, new: Claim) -> bool:
    """Whether a loose claim about a value gave way to one that implies it."""
    if new.relation == "near" == old.relation and old.operands[:2] == new.operands[:2]:
        margins = zip(new.operands[2:], old.operands[2:], strict=False)
        narrower = all(_is_within("<=", now, was) for now, was in margins)
        return narrower and len(new.operands) <= len(old.operands)
    if new.relation == "raises" == old.relation and old.operands[0] in (new.operands[0], NULL):
        is_vague = {each.text for each in old.operands[1:]} <= {"Exception", "Error"}
        return is_vague or all(
            any(_is_among(it, was) for it in new.operands[1:]) for was in old.operands[1:]
        )
    if new.relation not in ("==", "is") or len(new.operands) != 2:
        return old.relation == "not ==" and old.operands == (new.term, NULL)
    subject, expected = new.operands
    if old.relation in ("near", "=="):
        return old.operands[:2] == new.operands
    if old.relation in ("true", "not true"):
        return old.operands == (subject,) and truth(expected) == (old.relation == "true")
    if old.relation == "not ==":
        is_written = expected.kind in ("value", "list")
        return is_written and old.operands[0] == subject and expected != old.operands[1]
    return _satisfies(old, subject, expected)


def _is_among(new: Term, old: Term) -> bool:
    """Whether it allows no type of error that the old one did not."""
    are_types = new.kind == old.kind == "value" and old.string is None
    return new == old or (are_types and {*new.text.split("|")} <= {*old.text.split("|")})


def _satisfies(old: Claim, subject: Term, value: Term) -> bool:
    if subject not in old.operands or len(old.operands) != 2:
        return False
    left, right = (value if each == subject else each for each in old.operands)
    if old.relation == "in":
        return left in right.parts or (bool(left.string) and left.text[1:] in (right.string or ""))
    return _is_within(old.relation, left, right)


def _is_within(relation: str, left: Term, right: Term) -> bool:
    try:
        gap = float(right.text) - float(left.text)
    except ValueError:
        return False
    return {"<": gap > 0, "<=": gap >= 0}.get(relation, False)


def _is_out_of_sight(claim: Claim, fate: Fate) -> bool:
    """Whether it may now be a row of a table that cannot be read, but has all of its values."""
    return any(
        each.relation == claim.relation
        and each.term.texts("each") != claim.term.texts("each")
        and claim.term.texts("value") <= each.term.texts("value")
        and claim.term.texts("name") <= each.term.texts("name")
        and not _is_empty(each)
        for each in fate.spare
    )


def _is_in_a_pattern(claim: Claim, fate: Fate) -> bool:
    """Whether what it said of a caught error moved into or out of the `match` of `raises`."""
    if claim.relation == "raises" and claim.operands[-1].string is not None:
        said = (
            it for it in fate.spare if it.relation in ("in", "matches", "==") and not it.conditions
        )
        pattern = claim.operands[-1].text[1:]
        return claim._replace(term=claim.term.having(claim.operands[:-1])) in fate.spare and any(
            CAUGHT in it.term.walk() and any(pattern in value for value in it.term.values)
            for it in said
        )
    patterns = {v for each in fate.spare if each.relation == "raises" for v in each.term.values}
    wanted = set(claim.term.values)
    return claim.relation in ("in", "matches") and bool(wanted) and wanted <= patterns


def _described(claim: Claim, spare: list[Claim], fate: Fate) -> str:
    was = fate.old.quote(claim)
    if any(each.term == claim.term for each in spare):
        return f"reaches `{was}` only under a new condition"
    nearest = max(spare, key=lambda each: len(each.term.words & claim.term.words), default=None)
    if not nearest:
        return f"no longer has `{was}`, or cannot fail by it"
    now = next(heir.quote(nearest) for heir in fate.heirs if nearest in heir.claims)
    swap = _swap(claim.term, nearest.term)
    if now == was:
        return f"still has `{was}`, but {swap}"
    # The statements may differ in a local's name only, while an input changed elsewhere.
    value = difference(claim.term, nearest.term)[0]
    is_unseen = value.kind == "value" and value.text.lstrip('"').lower() not in was.lower()
    return f"had `{was}`, and now has `{now}`" + f", {swap}" * is_unseen


def _swap(old: Term, new: Term) -> str:
    was, now = difference(old, new)
    return f"with `{now}` in place of `{was}`"


def _changed_inputs(fate: Fate, is_ours: IsOurs) -> Iterator[str]:
    """What is done to the product to set the scene, or because that is all there is to the test."""
    if fate.missing:
        return  # its claims hold their inputs, and have been compared
    now = dict.fromkeys(action for heir in fate.heirs for action in heir.actions)
    for action in (each for each in fate.old.actions if each not in now and each.parts):
        target = action.parts[0]
        others = [each for each in now if each.kind == action.kind and each.parts]
        others = [each for each in others if each.parts[0].last == target.last]
        if any(action.texts("value") <= each.texts("value") for each in others):
            continue
        if target == PATCH:  # one that was dropped lets more of the real code run
            twins = [each for each in others if each.parts[1] == action.parts[1]]
            yield from (
                f"patches {_swap(action, each)}" for each in twins[:1] if action.parts[1].text
            )
            continue
        is_named = action.kind == "assign" or is_ours(target.last)
        if not (is_named and any(map(is_ours, target.texts("name")))):
            continue
        if others:
            yield f"uses `{target.last}` {_swap(action, others[0])}"
        elif not fate.old.claims or target.kind == "member":
            yield f"no longer does `{action}`"
