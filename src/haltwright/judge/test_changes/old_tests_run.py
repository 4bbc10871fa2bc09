"""Runs the old tests on the new code. A pass counts only if they show it too."""

from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.test_failed import breach, covers
from haltwright.judge.guards import test_lost as guards
from haltwright.judge.policy import expects_test
from haltwright.judge.rules import Breach
from haltwright.judge.test_changes.changed_files import is_test_side
from haltwright.judge.test_changes.changes import fates_of
from haltwright.judge.test_changes.originals import with_old_tests
from haltwright.judge.test_changes.pairing import Pairing
from haltwright.model.measurement import Case, Focus, Measurement, Unmeasured
from haltwright.model.verdict import Objection
from haltwright.source.paths import is_test_data


def second_opinion(meter: Meter, change: Change) -> Iterator[Objection]:
    if not fates_of(change).before and not any(is_test_side(change, path) for path in change.files):
        return
    for name in meter.names:
        before, after = (meter.require(tree.commit, name) for tree in (change.base, change.head))
        if before.kind == after.kind == "tests":
            doubted = _doubted(change, before, after)
            for old in _still_red(meter, change, name, doubted) if doubted else ():
                yield _objection(change, old)
        elif before.kind == "exit" and meter.runs_tests(name) and not after.exit_code:
            yield from _by_exit_code(meter, change, name, before)


def _doubted(change: Change, before: Measurement, after: Measurement) -> list[Case]:
    """The base's cases that now pass, and may owe that to the change in the tests."""
    pairing, has_new_data = Pairing(change, before.cases, after.cases), _has_new_data(change)
    doubted = []
    for old, now in pairing.pairs:
        fate = pairing.fate(old)
        differs = has_new_data or (fate and not fate.is_verbatim)
        if now.outcome == "passed" and (old.red or (differs and old.outcome == "passed")):
            doubted.append(old)
    return doubted + [
        old for old in pairing.lost if old.outcome == "uncollected" and _loads(old, after)
    ]


def _loads(blocker: Case, after: Measurement) -> bool:
    return any(covers(blocker, case) for case in after.cases if case.outcome == "passed")


def _has_new_data(change: Change) -> bool:
    return any(is_test_data(path) for path in change.files)


def _still_red(meter: Meter, change: Change, name: str, doubted: list[Case]) -> list[Case]:
    commit = with_old_tests(change)
    paths = [case.path for case in doubted]
    is_placed = all(paths) and not any(case.outcome == "uncollected" for case in doubted)
    focus = Focus(files=tuple(dict.fromkeys(paths))) if is_placed else None
    if known := meter.known(commit, name):
        return _red(change, doubted, known)
    red = _red(change, doubted, meter.run(commit, name, focus=focus))
    return red and _red(change, red, meter.run(commit, name, focus=focus))  # twice, not by chance


def _red(change: Change, doubted: list[Case], result: Measurement | Unmeasured) -> list[Case]:
    if isinstance(result, Unmeasured) or result.kind != "tests":
        return doubted
    pairing = Pairing(change, doubted, result.cases)
    blockers = [case for case in result.cases if case.outcome == "uncollected"]
    return [
        *(old.replace(message=now.message) for old, now in pairing.pairs if now.red),
        *(
            old.replace(message=b.message)
            for old in pairing.lost
            for b in blockers
            if covers(b, old)
        ),
    ]


def _objection(change: Change, old: Case) -> Objection:
    fates = fates_of(change)
    inside = [each for each in fates.all.values() if each.old.path == old.path]
    own = [fate] if (fate := fates.of_case(old)) else inside
    with_code = any(map(fates.went_with_code, own)) if own else fates.reach.edited
    # Where it says what it said, its own file can only have changed its imports.
    relinked = old.path in change.files and bool(own) and all(each.is_verbatim for each in own)
    rule = guards.rewritten if with_code or relinked or not old.red else guards.weakened
    said = f" ({old.message})" if old.message else ""
    what = f"passes only because the tests changed: its old version fails on the new code{said}."
    return rule.objection(breach(change, old, what))


def _by_exit_code(
    meter: Meter, change: Change, name: str, before: Measurement
) -> Iterator[Objection]:
    fates = fates_of(change)
    differs = any(fate.heirs and not fate.is_verbatim for fate in fates.all.values())
    if not (before.exit_code or differs or _has_new_data(change)):
        return
    result = meter.measure(with_old_tests(change), name)
    if isinstance(result, Unmeasured) or result.exit_code:
        what = f"`{name}` passes only because the tests changed: the old ones fail on the new code."
        rule = guards.rewritten if fates.reach.edited or not before.exit_code else guards.weakened
        sided = [path for path in change.files if is_test_side(change, path)]
        expected = bool(sided) and all(expects_test(change.config, path) for path in sided)
        yield rule.objection(Breach(what, next(iter(sided), ""), subject=name, expected=expected))
