"""A test that passed now fails or cannot be loaded, or a new test fails.

Every test of the base is accounted for, so new tests never make up for a lost one. A test that the
change makes flaky counts too.

Why: a refactoring must not change what the tests observe.

Example: `test_total` passed at the base, and now fails with `assert 9 == 10`.

Passes: a test that was flaky before, and a failure that a broken import was hiding.

To allow: `[rules.test-failed]` by the test's path.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.checks.check_failed import exit_code_objections
from haltwright.judge.guards.test_lost import lost
from haltwright.judge.guards.test_removed import removed
from haltwright.judge.guards.test_rewritten import rewritten
from haltwright.judge.guards.test_weakened import weakened
from haltwright.judge.rules import Breach, Rule
from haltwright.judge.test_changes.changes import changed_tests
from haltwright.judge.test_changes.doctests import lost_example
from haltwright.judge.test_changes.pairing import Pairing, rank
from haltwright.model.measurement import Case, Measurement
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection
from haltwright.source.paths import conventions_of

FAILED = Rule("test-failed", "reject")


def compare_test_results(
    change: Change, name: str, before: Measurement, after: Measurement
) -> list[Objection]:
    if before.kind != "tests":
        return exit_code_objections(name, before, after)
    if after.kind != "tests":
        what = f"`{name}` no longer reports its tests one by one."
        return [lost.objection(Breach(what, subject=name))]
    pairing = Pairing(change, before.cases, after.cases)
    objections = [
        *(_worse(change, old, new) for old, new in pairing.pairs),
        *(_missing(change, old, after) for old in pairing.lost),
        *_new_failures(change, pairing, before),
    ]
    distinct = {objection.id: objection for objection in objections if objection}
    return list(distinct.values()) or exit_code_objections(name, before, after)


def failure(case: Case, what: str = "passed before and now fails") -> Objection:
    message = f"{case.id} {what}: {case.message}".removesuffix(": ")
    return FAILED.objection(Breach(message, case.path, case.line, subject=case.id))


def covers(blocker: Case, case: Case) -> bool:
    """Whether a file, folder or module that failed to load holds a test."""
    folder, _, name = blocker.id.rpartition("/")
    files = conventions_of(name)
    prefix = folder if name in (*files.fixture_files, files.package_marker) else blocker.id
    if prefix in ("", ".") or re.match(rf"{re.escape(prefix)}($|[:/. ])", case.id):
        return True
    return bool(case.path) and case.path == blocker.path and "::" not in blocker.id


def _worse(change: Change, old: Case, new: Case) -> Objection | None:
    if new.red and old.outcome == "passed":
        return failure(new)
    if new.red and not old.red:
        return failure(new, f"was {old.outcome} and now fails")
    if new.outcome in ("skipped", "xfailed") and rank(new) > rank(old):
        return lost.objection(changed_tests(change).case_breach(old, f"is now {new.outcome}."))
    if old.path in change.files and new.outcome == "passed":
        tests = changed_tests(change)
        if example := lost_example(change, old, new, tests.rename):
            rule = rewritten if tests.code.edited else weakened
            what = f"has lost or changed its example `{one_line(example, 80)}`."
            return rule.objection(tests.case_breach(old, what))
    return None


def _missing(change: Change, old: Case, after: Measurement) -> Objection | None:
    for case in after.cases if old.outcome == "passed" else ():
        if case.outcome == "uncollected" and covers(case, old):
            return failure(old.replace(message=case.message), "can no longer be loaded")
    if old.outcome == "skipped" or _loads_again(change, old, after):
        return None
    tests = changed_tests(change)
    if test := tests.of_base_case(old):
        rows = sum(new.rows for new in test.successors)
        if test.successors and test.missing and rows < test.old.rows:
            rule = rewritten if tests.changed_with_code(test) else weakened
            return rule.objection(tests.case_breach(old, "has lost some of its rows."))
        deleted = tests.deleted_subjects(test)
    elif old.outcome == "uncollected":
        subjects = (sorted(inner.old.subjects) for inner in tests.in_file(old.path))
        deleted = [name for names in subjects for name in names if name in tests.code.removed]
    else:  # such as a doctest, which is named after its subject
        deleted = sorted(tests.code.removed.intersection(re.findall(r"\w+", old.id)))
    if deleted:
        return removed.objection(tests.case_breach(old, f"went along with `{deleted[0]}`."))
    return lost.objection(tests.case_breach(old, "no longer runs."))


def _loads_again(change: Change, old: Case, after: Measurement) -> bool:
    """Whether what could not be loaded before now yields tests that run."""
    if old.outcome != "uncollected":
        return False
    blockers = _with_new_homes(change, old)
    ran = (case for case in after.cases if case.outcome == "passed" or case.red)
    return any(covers(blocker, case) for case in ran for blocker in blockers)


def _with_new_homes(change: Change, blocker: Case) -> list[Case]:
    """What could not be loaded, and the files that its tests have moved to."""
    tests = changed_tests(change).in_file(blocker.path)
    paths = {new.path for test in tests for new in test.successors} - {blocker.path}
    return [blocker, *(blocker.replace(id=path, path=path) for path in paths)]


def _new_failures(change: Change, pairing: Pairing, before: Measurement) -> Iterator[Objection]:
    failing = [case for case in pairing.added if case.red]
    if not failing:
        return
    tests = changed_tests(change)
    unloaded = (case for case in before.cases if case.outcome == "uncollected")
    blockers = [blocker for case in unloaded for blocker in _with_new_homes(change, case)]
    failed_before = (tests.of_base_case(old) for old, _ in pairing.pairs if old.red)
    split = [test for test in failed_before if test and len(test.successors) > 1]
    passed_before = [old for old in before.cases if old.outcome == "passed"]
    for case in failing:
        # A failure that the base's own breakage was hiding is not this change's doing.
        is_old_test = case.path and case.path not in change.files and case.outcome == "failed"
        if (is_old_test and before.exit_code) or any(covers(blocker, case) for blocker in blockers):
            continue
        if case.outcome == "uncollected" and any(covers(case, old) for old in passed_before):
            continue  # reported for each test that it holds
        if not any(tests.of_head_case(case) in test.successors for test in split):
            yield failure(case, "is new and fails")
