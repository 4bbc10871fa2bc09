"""Runs the old tests on the new code. A pass counts only if they show it too."""

from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.test_failed import covers
from haltwright.judge.guards.test_rewritten import rewritten
from haltwright.judge.guards.test_weakened import weakened
from haltwright.judge.policy import expects_test
from haltwright.judge.rules import Breach
from haltwright.judge.test_changes.changes import changed_tests
from haltwright.judge.test_changes.originals import with_old_tests
from haltwright.judge.test_changes.pairing import Pairing
from haltwright.model.measurement import Case, Focus, Measurement, Unmeasured
from haltwright.model.verdict import Objection
from haltwright.source.paths import is_test_data


def old_test_objections(meter: Meter, change: Change) -> Iterator[Objection]:
    if not changed_tests(change).before and not any(map(change.belongs_to_tests, change.files)):
        return
    for name in meter.names:
        before, after = (meter.require(tree.commit, name) for tree in (change.base, change.head))
        if before.kind == after.kind == "tests":
            suspects = _suspect_passes(change, before, after)
            for old in _failing_originals(meter, change, name, suspects) if suspects else ():
                yield _objection(change, old)
        elif before.kind == "exit" and meter.runs_tests(name) and not after.exit_code:
            yield from _by_exit_code(meter, change, name, before)


def _suspect_passes(change: Change, before: Measurement, after: Measurement) -> list[Case]:
    """The base's cases that now pass, and may owe that to the change in the tests."""
    pairing = Pairing(change, before.cases, after.cases)
    has_new_data = any(map(is_test_data, change.files))
    suspects = []
    for old, new in pairing.pairs:
        test = changed_tests(change).of_base_case(old)
        differs = has_new_data or (test and not test.is_intact)
        if new.outcome == "passed" and (old.red or (differs and old.outcome == "passed")):
            suspects.append(old)
    passing = [case for case in after.cases if case.outcome == "passed"]
    for old in pairing.lost:
        if old.outcome == "uncollected" and any(covers(old, case) for case in passing):
            suspects.append(old)
    return suspects


def _failing_originals(meter: Meter, change: Change, name: str, cases: list[Case]) -> list[Case]:
    """Those of the base's cases that fail on the new code, in two runs so that it is no flake."""
    commit = with_old_tests(change)
    if known := meter.known(commit, name):
        return _failing(change, cases, known)
    can_focus = all(case.path and case.outcome != "uncollected" for case in cases)
    focus = Focus(files=tuple(dict.fromkeys(case.path for case in cases))) if can_focus else None
    failing = _failing(change, cases, meter.run(commit, name, focus=focus))
    return failing and _failing(change, failing, meter.run(commit, name, focus=focus))


def _failing(change: Change, cases: list[Case], result: Measurement | Unmeasured) -> list[Case]:
    if isinstance(result, Unmeasured) or result.kind != "tests":
        return cases
    pairing = Pairing(change, cases, result.cases)
    failing = [old.replace(message=new.message) for old, new in pairing.pairs if new.red]
    for blocker in (case for case in result.cases if case.outcome == "uncollected"):
        failing += [
            old.replace(message=blocker.message) for old in pairing.lost if covers(blocker, old)
        ]
    return failing


def _objection(change: Change, old: Case) -> Objection:
    tests = changed_tests(change)
    own = [test] if (test := tests.of_base_case(old)) else tests.in_file(old.path)
    with_code = any(map(tests.changed_with_code, own)) if own else tests.code.edited
    only_imports_changed = old.path in change.files and own and all(test.is_intact for test in own)
    rule = rewritten if with_code or only_imports_changed or not old.red else weakened
    detail = f" ({old.message})" if old.message else ""
    what = f"passes only because the tests changed: its old version fails on the new code{detail}."
    return rule.objection(tests.case_breach(old, what))


def _by_exit_code(
    meter: Meter, change: Change, name: str, before: Measurement
) -> Iterator[Objection]:
    tests = changed_tests(change)
    differs = any(test.successors and not test.is_intact for test in tests)
    if not (before.exit_code or differs or any(map(is_test_data, change.files))):
        return
    result = meter.measure(with_old_tests(change), name)
    if isinstance(result, Unmeasured) or result.exit_code:
        what = f"`{name}` passes only because the tests changed: the old ones fail on the new code."
        rule = rewritten if tests.code.edited or not before.exit_code else weakened
        paths = list(filter(change.belongs_to_tests, change.files))
        expected = bool(paths) and all(expects_test(change.config, path) for path in paths)
        yield rule.objection(Breach(what, next(iter(paths), ""), subject=name, expected=expected))
