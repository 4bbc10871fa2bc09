"""Accounts for every test of the base. New tests never offset a lost one."""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.checks.check_failed import exit_code_objections
from haltwright.judge.guards import test_lost as guards
from haltwright.judge.policy import expects_test
from haltwright.judge.rules import Breach, Rule
from haltwright.judge.test_changes.changes import fates_of
from haltwright.judge.test_changes.pairing import Pairing, rank
from haltwright.model.measurement import Case, Measurement
from haltwright.model.verdict import Objection

FAILED = Rule("test-failed", "reject")


def census(change: Change, name: str, before: Measurement, after: Measurement) -> list[Objection]:
    if before.kind != "tests":
        return exit_code_objections(name, before, after)
    if after.kind != "tests":
        what = f"`{name}` no longer reports its tests one by one."
        return [guards.lost.objection(Breach(what, subject=name))]
    pairing = Pairing(change, before.cases, after.cases)
    objections = [
        *filter(None, (_worse(change, old, now) for old, now in pairing.pairs)),
        *filter(None, (_missing(change, old, after) for old in pairing.lost)),
        *_new_failures(change, pairing, before),
    ]
    return list({each.id: each for each in objections}.values()) or exit_code_objections(
        name, before, after
    )


def failure(case: Case, what: str = "passed before and now fails") -> Objection:
    said = f"{case.id} {what}: {case.message}".removesuffix(": ")
    return FAILED.objection(Breach(said, case.path, case.line, subject=case.id))


def covers(blocker: Case, case: Case) -> bool:
    """Whether a file, folder or module that failed to load holds a test."""
    prefix = re.sub(r"(^|/)(conftest|__init__)\.py$", "", blocker.id)
    if prefix in ("", ".") or re.match(rf"{re.escape(prefix)}($|[:/. ])", case.id):
        return True
    return bool(case.path) and case.path == blocker.path and "::" not in blocker.id


def _worse(change: Change, old: Case, now: Case) -> Objection | None:
    if now.red and old.outcome == "passed":
        return failure(now)
    if now.red and not old.red:
        return failure(now, f"was {old.outcome} and now fails")
    if now.outcome in ("skipped", "xfailed") and rank(now) > rank(old):
        return guards.lost.objection(breach(change, old, f"is now {now.outcome}."))
    return None


def _missing(change: Change, old: Case, after: Measurement) -> Objection | None:
    blockers = (case for case in after.cases if case.outcome == "uncollected")
    blocker = next((case for case in blockers if covers(case, old)), None)
    if blocker and old.outcome == "passed":
        return failure(old.replace(message=blocker.message), "can no longer be loaded")
    if old.outcome == "skipped" or _is_collected(change, old, after):
        return None
    fates = fates_of(change)
    fate = fates.of_case(old)
    if fate and fate.heirs and fate.missing and sum(h.rows for h in fate.heirs) < fate.old.rows:
        rule = guards.rewritten if fates.went_with_code(fate) else guards.weakened
        return rule.objection(breach(change, old, "has lost some of its rows."))
    if fate:
        gone = [] if fate.heirs else guards.subjects_gone(change, fate.old)
    elif old.outcome == "uncollected":
        inside = (each for each in fates.all.values() if each.old.path == old.path)
        gone = [name for each in inside for name in guards.subjects_gone(change, each.old)]
    else:  # such as a doctest, which is named after its subject
        gone = sorted(fates.reach.removed.intersection(re.findall(r"\w+", old.id)))
    if gone:
        return guards.removed.objection(breach(change, old, f"went along with `{gone[0]}`."))
    return guards.lost.objection(breach(change, old, "no longer runs."))


def breach(change: Change, old: Case, what: str) -> Breach:
    """It is about the written test if that is known, so that a guard's finding is not repeated."""
    expected = expects_test(change.config, old.path, old.id)
    if fate := fates_of(change).of_case(old):
        return guards.about(change, fate, what, expected=expected)
    return Breach(f"{old.id} {what}", old.path, old.line, subject=old.id, expected=expected)


def _is_collected(change: Change, old: Case, after: Measurement) -> bool:
    """Whether what could not be loaded before now yields tests that run."""
    if old.outcome != "uncollected":
        return False
    places = _places(change, old)
    ran = (case for case in after.cases if case.outcome == "passed" or case.red)
    return any(covers(place, case) for case in ran for place in places)


def _places(change: Change, blocker: Case) -> list[Case]:
    """What could not be loaded, and the files that its tests have moved to."""
    fates = (fate for fate in fates_of(change).all.values() if fate.old.path == blocker.path)
    paths = {heir.path for fate in fates for heir in fate.heirs} - {blocker.path}
    return [blocker, *(blocker.replace(id=path, path=path) for path in paths)]


def _new_failures(change: Change, pairing: Pairing, before: Measurement) -> Iterator[Objection]:
    red = [case for case in pairing.added if case.red]
    if not red:
        return
    blocked = [case for case in before.cases if case.outcome == "uncollected"]
    blockers = [place for case in blocked for place in _places(change, case)]
    failing = (pairing.fate(old) for old, _ in pairing.pairs if old.red)
    splinters = {heir for fate in failing if fate and fate.heirs[1:] for heir in fate.heirs}
    for case in red:
        # A failure that the base's own breakage was hiding is not this change's doing.
        uncovered = any(covers(blocker, case) for blocker in blockers) or (
            before.exit_code
            and case.path
            and case.path not in change.files
            and case.outcome == "failed"
        )
        explained = case.outcome == "uncollected" and any(
            covers(case, old) for old in before.cases if old.outcome == "passed"
        )
        if not (uncovered or explained or fates_of(change).heir_of(case) in splinters):
            yield failure(case, "is new and fails")
