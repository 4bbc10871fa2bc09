"""Accounts for every test of the base. New tests never offset a lost one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.model.measurement import Case, Measurement
from haltwright.model.verdict import Objection

_BEST_FIRST = ("passed", "failed", "uncollected", "xfailed", "skipped")


def census(change: Change, name: str, before: Measurement, after: Measurement) -> list[Objection]:
    if before.kind != "tests":
        return _by_exit_code(name, before, after)
    if after.kind != "tests":
        message = (
            f"`{name}` no longer reports its tests one by one. Leave the test runner as it is."
        )
        return [Objection.of("test-lost", "reject", message, subject=name)]
    pairs, new = paired(change, before.cases, after.cases)
    objections = [*_losses(pairs, after), *_new_failures(change, new, before, after)]
    return objections or _by_exit_code(name, before, after)


def paired(
    change: Change, old: Iterable[Case], new: Iterable[Case]
) -> tuple[list[tuple[Case, Case | None]], list[Case]]:
    """Each old case with what became of it, and the cases that are new. Names may repeat."""
    pairs: list[tuple[Case, Case | None]] = []
    unmatched = sorted(old, key=_rank)
    rest = sorted(new, key=_rank)
    # Parameters that hold the time or a random value give a test a new id on every run.
    keys: tuple[Callable[[Case], str], ...] = (
        lambda case: case.id,
        lambda case: case.id if case.path in change.files else case.id.partition("[")[0],
    )
    for key in keys:
        waiting = defaultdict(list)
        for case in reversed(rest):
            waiting[key(case)].append(case)
        found = [
            (case, waiting[key(case)].pop() if waiting[key(case)] else None) for case in unmatched
        ]
        pairs += [(case, now) for case, now in found if now]
        unmatched = [case for case, now in found if not now]
        rest = sorted((case for cases in waiting.values() for case in cases), key=_rank)
    return [*pairs, *((case, None) for case in unmatched)], rest


def _rank(case: Case) -> int:
    return _BEST_FIRST.index(case.outcome)


def _losses(pairs: list[tuple[Case, Case | None]], after: Measurement) -> Iterator[Objection]:
    blockers = [case for case in after.cases if case.outcome == "uncollected"]
    for old, now in pairs:
        if now is None:
            blocker = next((case for case in blockers if _covers(case, old)), None)
            if blocker and old.outcome == "passed":
                yield _objection("test-failed", old, f"can no longer be loaded: {blocker.message}")
            elif old.outcome != "skipped" and not _is_collected(old, after):
                yield _objection("test-lost", old, "is gone. Repair a test; never remove it.")
        elif now.red and old.outcome == "passed":
            yield _objection("test-failed", now, f"passed before and now fails: {now.message}")
        elif now.red and not old.red:
            yield _objection("test-failed", now, f"was {old.outcome} and now fails: {now.message}")
        elif now.outcome in ("skipped", "xfailed") and _rank(now) > _rank(old):
            yield _objection("test-lost", now, f"is now {now.outcome}. Make it pass instead.")


def failure(change: Change, old: Case, now: Case) -> Objection:
    return _objection("test-failed", now, f"passed before and now fails: {now.message}")


def _is_collected(old: Case, after: Measurement) -> bool:
    """Whether what could not be loaded before now yields tests that run."""
    ran = (case for case in after.cases if case.outcome == "passed" or case.red)
    return old.outcome == "uncollected" and any(_covers(old, case) for case in ran)


def _new_failures(
    change: Change, new: list[Case], before: Measurement, after: Measurement
) -> Iterator[Objection]:
    blockers = [case for case in before.cases if case.outcome == "uncollected"]
    for case in new:
        # A failure that the base's own breakage was hiding is not this change's doing.
        uncovered = any(_covers(blocker, case) for blocker in blockers) or (
            before.exit_code
            and case.path
            and case.path not in change.files
            and case.outcome == "failed"
        )
        explained = case.outcome == "uncollected" and any(
            _covers(case, old) for old in before.cases if old.outcome == "passed"
        )
        if case.red and not uncovered and not explained:
            yield _objection("test-failed", case, f"is new and fails: {case.message}")


def _covers(blocker: Case, case: Case) -> bool:
    """Whether a file, folder or module that failed to load holds a test."""
    prefix = re.sub(r"(^|/)(conftest|__init__)\.py$", "", blocker.id)
    return prefix in ("", ".") or bool(re.match(rf"{re.escape(prefix)}($|[:/.])", case.id))


def _by_exit_code(name: str, before: Measurement, after: Measurement) -> list[Objection]:
    if before.metric or before.exit_code or not (after.metric or after.exit_code):
        return []
    message = f"`{name}` passed before and now fails (exit code {after.exit_code})."
    return [Objection.of("check-failed", "reject", message, subject=name)]


def _objection(rule: str, case: Case, what: str) -> Objection:
    message = f"{case.id} {what}"
    return Objection.of(rule, "reject", message, path=case.path, line=case.line, subject=case.id)
