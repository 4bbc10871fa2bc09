"""Describes how tests now ask less, or something else. A new way to say the same is passed over."""

import posixpath
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_test
from haltwright.judge.rules import Breach
from haltwright.judge.test_changes.changes import TestChanges, changed_tests
from haltwright.judge.test_changes.data_files import changed_data
from haltwright.judge.test_changes.identity import TestChange
from haltwright.model.text import count
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.implication import IsProductName, always_holds, implies
from haltwright.source.testcode.language_support import DONE_CALLBACK, PROMISE
from haltwright.source.testcode.name_lookup import support_for
from haltwright.source.testcode.reading import read_tests
from haltwright.source.testcode.terms import CAUGHT, PATCH, Term, first_difference


def altered_tests(change: Change) -> Iterator[tuple[Breach, bool]]:
    """Each test or data file that asks something else now, and whether its code changed too."""
    tests = changed_tests(change)
    for test in tests:
        if not test.successors or test.old.is_off or test.new_switches:
            continue
        found = list(dict.fromkeys(_alterations(test, tests.code.exists)))
        if found and _is_only_lint_fix(tests, test):
            found = []
        if _no_longer_waits(tests, test):
            found.append("may now end before its callbacks have run; return or await a promise")
        if found:
            more = f" ({count(len(found) - 1, 'more such change')})" if found[1:] else ""
            yield tests.breach(test, f"{found[0]}{more}."), tests.changed_with_code(test)
    for path, readers in changed_data(change, tests.rename):
        name = posixpath.basename(path)
        users = [user for reader in readers for user in read_tests(tests.base, reader)]
        users = [user for user in users if any(name in value for value in user.values)] or users
        with_code = any(map(tests.code.is_changed_for, users)) if users else bool(tests.code.edited)
        expected = any(expects_test(change.config, file) for file in (path, *readers))
        what = f"{path}, which tests take their input or expected output from, has changed."
        yield Breach(what, path, subject=path, expected=expected), with_code


def _no_longer_waits(tests: TestChanges, test: TestChange) -> bool:
    """Vitest has no `done`: a test that still takes it passes at once."""
    ways = (PROMISE,) if "vitest" in tests.new_runners else (PROMISE, DONE_CALLBACK)
    waits = any(new.waits_by in ways or new.rows > 1 for new in test.successors)
    return test.old.waits_by == DONE_CALLBACK and not waits


def _is_only_lint_fix(tests: TestChanges, test: TestChange) -> bool:
    has_linter = support_for(test.old.path).lint_fix_command()
    fixed = tests.after_lint_fixes.get(test.old.id) if has_linter else None
    return bool(fixed and fixed.successors and not any(_alterations(fixed, tests.code.exists)))


def _alterations(test: TestChange, is_product_name: IsProductName) -> Iterator[str]:
    """Each completes a sentence that begins with the test's name."""
    old, added = test.old, list(test.added)
    # A test that was merged with others has their mocks too.
    is_merged = any(new.claims.total() - len(added) > old.claims.total() for new in test.successors)
    for name in sorted({mock for new in test.successors for mock in new.mocks} - old.mocks):
        if not is_merged or name in old.subjects:
            yield f"now replaces `{name}` with a stand-in"
    unmatched = []
    for claim in sorted(test.missing, key=lambda claim: claim.relation != "logs"):
        if match := next((new for new in added if implies(new, claim, is_product_name)), None):
            if claim.relation != "logs":  # what shows that there is a record also says what it is
                added.remove(match)
        elif not (_moved_to_table(claim, test) or _moved_to_error_pattern(claim, test)):
            unmatched.append(claim)
    for claim in unmatched:
        yield _describe(claim, added, test)
    if not test.missing:  # otherwise the inputs were compared as part of the claims
        yield from _changed_inputs(test, is_product_name)


def _moved_to_table(claim: Claim, test: TestChange) -> bool:
    """Whether a claim may now be a row of a table that cannot be read, but has all its values."""
    return any(
        new.relation == claim.relation
        and new.term.texts("element") != claim.term.texts("element")
        and claim.term.texts("value") <= new.term.texts("value")
        and claim.term.texts("name") <= new.term.texts("name")
        and not always_holds(new)
        for new in test.added
    )


def _moved_to_error_pattern(claim: Claim, test: TestChange) -> bool:
    """Whether a claim about a caught error moved into or out of the pattern of a `raises`."""
    if claim.relation == "raises" and (pattern := claim.operands[-1].string) is not None:
        without_pattern = claim._replace(term=claim.term.with_parts(claim.operands[:-1]))
        return without_pattern in test.added and any(
            new.relation in ("in", "matches", "==")
            and not new.conditions
            and CAUGHT in new.term.walk()
            and any(pattern in value for value in new.term.values)
            for new in test.added
        )
    patterns = {
        value for new in test.added if new.relation == "raises" for value in new.term.values
    }
    texts = set(claim.term.values)
    return claim.relation in ("in", "matches") and bool(texts) and texts <= patterns


def _describe(claim: Claim, added: list[Claim], test: TestChange) -> str:
    before = test.old.quote(claim)
    if any(new.term == claim.term for new in added):
        return f"reaches `{before}` only under a new condition"
    nearest = max(added, key=lambda new: len(new.term.words & claim.term.words), default=None)
    if not nearest:
        return f"no longer has `{before}`, or cannot fail by it"
    after = next(new.quote(nearest) for new in test.successors if nearest in new.claims)
    difference = _describe_difference(claim.term, nearest.term)
    if after == before:
        return f"still has `{before}`, but {difference}"
    # The statements may differ in a local's name only, while an input changed elsewhere.
    value = first_difference(claim.term, nearest.term)[0]
    is_elsewhere = value.kind == "value" and value.text.lstrip('"').lower() not in before.lower()
    return f"had `{before}`, and now has `{after}`" + (f", {difference}" if is_elsewhere else "")


def _describe_difference(old: Term, new: Term) -> str:
    before, after = first_difference(old, new)
    return f"with `{after}` in place of `{before}`"


def _changed_inputs(test: TestChange, is_product_name: IsProductName) -> Iterator[str]:
    """Changes to the calls, assignments and patches by which a test sets the product up."""
    actions = dict.fromkeys(
        action for new in test.successors for action in new.actions if action.parts
    )
    for old in test.old.actions:
        if old in actions or not old.parts:
            continue
        target, name = old.parts[0], old.parts[0].last_name
        similar = [new for new in actions if (new.kind, new.parts[0].last_name) == (old.kind, name)]
        if any(old.texts("value") <= new.texts("value") for new in similar):
            continue
        if target == PATCH:  # one that was dropped only lets more of the real code run
            same_target = [new for new in similar if new.parts[1] == old.parts[1]]
            if same_target and old.parts[1].text:
                yield f"patches {_describe_difference(old, same_target[0])}"
            continue
        is_relevant = old.kind == "assign" or is_product_name(name)
        if not (is_relevant and any(map(is_product_name, target.texts("name")))):
            continue
        if similar:
            yield f"uses `{name}` {_describe_difference(old, similar[0])}"
        elif not test.old.claims or target.kind == "member":
            yield f"no longer does `{old}`"
