"""Tells a regression from a flaky test and from an outage, by running tests again on both trees.

No run is ever edited, and no result is carried from one tree to another. A test that fails at the
head is excused only by passing there afterwards.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from haltwright.checks.history import Tally
from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.check_failed import CHECK_FAILED
from haltwright.judge.checks.outages import require_base_as_recorded, wait_for_good_run
from haltwright.judge.checks.test_failed import failure
from haltwright.judge.rules import Breach
from haltwright.judge.test_changes.pairing import Pairing
from haltwright.model.measurement import WHOLE_SUITE, Case, Focus, Measurement, Unmeasured
from haltwright.model.verdict import Objection

_SAMPLE = 5  # one regression settles the verdict, so a few tests are tried before the rest
_MOST_ROUNDS = 6  # each rerun of the whole suite may bring up another flaky test
_FEWEST_RERUNS, _MOST_RERUNS = 2, 8  # of a test that has both passed and failed
_RERUN_SECONDS = 300  # decides between the two
_SUITE = Case(id=WHOLE_SUITE, outcome="passed")


class Pair(NamedTuple):
    """One test, at the base and at the head."""

    old: Case
    new: Case


def rerun_changed_tests(
    meter: Meter, change: Change, name: str, suspects: Collection[str] = ()
) -> list[Objection]:
    """Rule out chance and outages, so that the measurements of both trees can be compared.

    Returns objections to tests that the change has made unreliable. `suspects` are tried for that
    even if they have not failed at the head.
    """
    base, head = change.base.commit, change.head.commit
    confirm_failures(meter, base, name)
    require_base_as_recorded(meter, base, head, name)
    if not meter.is_suite(name, meter.require(base, name)):
        return []
    after = meter.measure(head, name)
    if isinstance(after, Unmeasured):
        # A suite also hangs or dies when a service that it needs has gone.
        if isinstance(meter.observe(base, name), Measurement):
            return []
        wait_for_good_run(meter, base, name, lambda _: True)
        after = meter.measure(head, name, again=True)
    return Reruns(meter, change, name).resolve(suspects) if isinstance(after, Measurement) else []


def confirm_failures(meter: Meter, commit: str, name: str) -> None:
    """Run a base's failing tests once more, so that a one-off failure does not stick."""
    first, history = meter.require(commit, name), meter.history
    if not meter.is_suite(name, first):
        return
    unconfirmed = {test for test in first.failing if (name, test) not in history.failing}
    if not unconfirmed:
        return
    cases = [case for case in first.cases if case.id in unconfirmed]
    again = meter.observe(commit, name, focus=Focus.on(cases) if cases else None)
    if isinstance(again, Unmeasured):
        return
    _adopt_if_better(meter, commit, name, again)
    passed_alone = unconfirmed - again.failing if again.partial else set()
    for _ in range(_FEWEST_RERUNS):  # another test may be what breaks them
        if passed_alone & meter.require(commit, name).failing:
            _adopt_if_better(meter, commit, name, meter.observe(commit, name))
    history.failing |= {(name, test) for test in meter.require(commit, name).failing}


def _adopt_if_better(meter: Meter, commit: str, name: str, run: Measurement | Unmeasured) -> None:
    """Keep a better run as the base's result. A worse one could hide what a change breaks."""
    known = meter.require(commit, name)
    if isinstance(run, Unmeasured) or run.partial:
        return
    if run.failing < known.failing and run.passing >= known.passing:
        meter.history.flaky |= _display_names(name, known.failing & run.passing)
        meter.remember(commit, name, run, lasting=True)


def _display_names(check: str, tests: Collection[str]) -> set[str]:
    return {check if test == WHOLE_SUITE else test for test in tests}


class Reruns:
    """The reruns of one suite on one change."""

    def __init__(self, meter: Meter, change: Change, name: str) -> None:
        self._meter, self._history = meter, meter.history
        self._change, self._name = change, name
        self._base, self._head = change.base.commit, change.head.commit

    def resolve(self, suspects: Collection[str]) -> list[Objection]:
        """Rerun each test whose result differs between the trees, until its result is clear."""
        self._confirm_gains()
        not_run = [pair for pair in self._worse_pairs() if not pair.new.red][:_SAMPLE]
        if len(self.regressions(not_run)) < len(not_run):
            self._rerun(self._head, [_SUITE])
            self._update_head()
        for _ in range(_MOST_ROUNDS):
            failures = [pair for pair in self._worse_pairs() if pair.new.red]
            if not failures:
                return self._newly_flaky(suspects)
            if self.regressions(failures[:_SAMPLE]):
                break
            self._confirm_passes(failures)
        return []  # the head's measurement has the failure, so `test-failed` reports it

    def regressions(self, losses: Sequence[Pair]) -> list[Pair]:
        """Those that go on failing at the head, before and after passing again at the base.

        Raises `EnvironmentChanged` if they no longer pass at the base either.
        """
        failing = self._failing_at_head(losses) if losses else []
        if not failing:
            return []
        self._require_passes_at_base([pair.old for pair in failing])
        is_flaky_at_base = any(self._tally(self._base, pair.old.id).failures for pair in failing)
        for _ in range(self._affordable_reruns(self._head) if is_flaky_at_base else 1):
            if not (failing := self._failing_at_head(failing)):
                return []
        if is_flaky_at_base:  # the outage may have come back
            self._require_passes_at_base([pair.old for pair in failing])
        self._history.regressions_found.update({pair.new.path for pair in failing})
        return failing

    def _pairing(self) -> Pairing:
        before, after = self._measurements()
        return Pairing(self._change, before.cases, after.cases)

    def _measurements(self) -> tuple[Measurement, Measurement]:
        meter = self._meter
        return meter.require(self._base, self._name), meter.require(self._head, self._name)

    def _worse_pairs(self) -> list[Pair]:
        """The tests that passed at the base, and fail, are skipped or do not load at the head."""
        (before, after), pairing = self._measurements(), self._pairing()
        pairs = [Pair(*pair) for pair in pairing.pairs]
        if any(case.outcome in ("uncollected", "skipped") for case in pairing.added):
            pairs += [Pair(old, old.replace(outcome="skipped")) for old in pairing.lost]
        losses = [
            pair
            for pair in pairs
            if pair.old.outcome == "passed" and pair.new.outcome not in ("passed", "xfailed")
        ]
        if WHOLE_SUITE in after.failing - before.failing:
            losses.append(Pair(_SUITE, _SUITE.replace(outcome="failed")))
        return losses

    def _confirm_gains(self) -> None:
        """Rerun the tests that failed at the base and now pass, since one pass may be chance."""
        before, after = self._measurements()
        gains = [new for old, new in self._pairing().pairs if old.red and new.outcome == "passed"]
        if WHOLE_SUITE in before.failing and not after.failing:
            gains = [_SUITE]
        gains = [case for case in gains if self._tally(self._head, case.id).runs < 2]
        if gains and self._failing_even_with_others(self._head, gains):
            self._update_head()

    def _confirm_passes(self, failures: list[Pair]) -> None:
        """Require a pass in a whole run, since another test may be what breaks these."""
        runs = self._meter.runs(self._head, self._name)
        in_whole_runs = set().union(*(run.passing for run in runs if not run.partial))
        if unconfirmed := {pair.new.id for pair in failures} - in_whole_runs:
            passed_alone = runs[-1].passing if runs[-1].partial else set()
            passed = self._rerun(self._head, [_SUITE])
            self._history.dependent |= (unconfirmed & passed_alone) - passed
        self._update_head()

    def _update_head(self) -> None:
        """Make the head's measurement its latest whole run, with later passes of single tests."""
        runs = self._meter.runs(self._head, self._name)
        whole = [index for index, run in enumerate(runs) if not run.partial]
        if not whole:
            return
        latest = runs[whole[-1]]
        trusted = set().union(*(runs[index].passing for index in whole)) - self._history.dependent
        later = {
            case.id: case
            for run in runs[whole[-1] + 1 :]
            for case in run.cases
            if case.outcome == "passed" and case.id in trusted
        }
        summary = latest.with_cases(later.get(case.id, case) for case in latest.cases)
        self._meter.remember(self._head, self._name, summary, lasting=True)

    def _newly_flaky(self, suspects: Collection[str]) -> list[Objection]:
        """Objections to tests that pass at the head, but fail there repeatedly and only there."""
        cases = self._passing_after_failing(suspects)
        if not cases:
            return []
        origins = {new.id: old for old, new in self._pairing().pairs} | {WHOLE_SUITE: _SUITE}
        failing_often = self._failing_repeatedly(
            [case for case in cases if not self._is_flaky_at_base(origins.get(case.id))]
        )
        base_runs = 2 * max(
            (self._tally(self._head, case.id).runs for case in failing_often), default=0
        )
        flaky_before = self._flaky_at_base(
            [origins[case.id] for case in failing_often if case.id in origins], base_runs
        )
        blamed = [case for case in failing_often if origins.get(case.id) not in flaky_before]
        excused = {case.id for case in cases if self._tally(self._head, case.id).failures}
        self._history.flaky |= _display_names(self._name, excused - {case.id for case in blamed})
        return [self._objection(case) for case in blamed]

    def _passing_after_failing(self, suspects: Collection[str]) -> list[Case]:
        """The tests that count as passing at the head, but have failed there or are suspects."""
        after, runs = self._measurements()[1], self._meter.runs(self._head, self._name)
        ever_failed = set().union(*(run.failing for run in runs))
        wanted = {test for test in ever_failed if self._tally(self._head, test).failures}
        wanted |= {WHOLE_SUITE if test == self._name else test for test in suspects}
        wanted &= after.passing
        return [case for case in (*after.cases, _SUITE) if case.id in wanted]

    def _failing_repeatedly(self, cases: list[Case]) -> list[Case]:
        """Rerun at the head until each has failed twice, or has had its allowance of runs."""
        for _ in range(_MOST_RERUNS):
            undecided = [
                case
                for case in cases
                if self._tally(self._head, case.id).failures < 2
                and self._tally(self._head, case.id).runs <= self._affordable_reruns(self._head)
            ]
            if not undecided:
                break
            self._rerun(self._head, undecided)
        return [case for case in cases if self._tally(self._head, case.id).failures >= 2]

    def _flaky_at_base(self, cases: list[Case], base_runs: int) -> list[Case]:
        """Those that both pass and fail at the base, within this many runs."""
        for _ in range(base_runs):
            undecided = [
                case
                for case in cases
                if not self._is_flaky_at_base(case)
                and self._tally(self._base, case.id).runs < base_runs
            ]
            if not undecided:
                break
            passed = self._rerun(self._base, undecided)
            should_pass = [case for case in undecided if case.outcome == "passed"]
            if failed := [case for case in should_pass if case.id not in passed]:
                self._require_passes_at_base(failed)
            elif any(case.red and case.id in passed for case in undecided):
                confirmed = self._meter.observe(self._base, self._name)
                _adopt_if_better(self._meter, self._base, self._name, confirmed)
        return list(filter(self._is_flaky_at_base, cases))

    def _is_flaky_at_base(self, case: Case | None) -> bool:
        return case is not None and self._tally(self._base, case.id).is_mixed

    def _objection(self, case: Case) -> Objection:
        tally = self._tally(self._head, case.id)
        what = (
            f"failed in {tally.failures} of {tally.runs} runs on this change, and was not seen "
            "to be flaky before it"
        )
        if case.id == WHOLE_SUITE:
            return CHECK_FAILED.objection(Breach(f"`{self._name}` {what}.", subject=self._name))
        runs = self._meter.runs(self._head, self._name)
        results = (result for run in runs for result in run.cases)
        failed = next(result for result in results if result.id == case.id and result.red)
        return failure(failed, what)

    def _require_passes_at_base(self, cases: list[Case]) -> None:
        waiting = {case.id for case in self._failing_even_with_others(self._base, cases)}

        def have_all_passed(run: Measurement) -> bool:
            waiting.difference_update(run.passing)
            return not waiting

        if waiting:
            wait_for_good_run(self._meter, self._base, self._name, have_all_passed)

    def _failing_even_with_others(self, commit: str, cases: list[Case]) -> list[Case]:
        """Rerun until they pass: alone, alone again, and then with the tests that they may need."""
        for _ in range(2):
            passed = self._rerun(commit, cases)
            cases = [case for case in cases if case.id not in passed]
            if not cases or not self._ran_alone(commit):
                return cases
        passed = self._rerun(commit, [_SUITE])
        self._history.dependent |= {case.id for case in cases} & passed
        return [case for case in cases if case.id not in passed]

    def _failing_at_head(self, pairs: Sequence[Pair]) -> list[Pair]:
        passed = self._rerun(self._head, [pair.new for pair in pairs])
        return [pair for pair in pairs if pair.new.id not in passed]

    def _rerun(self, commit: str, cases: list[Case]) -> set[str]:
        """Run these tests, alone where that is possible. Returns the ids of all that passed."""
        needs_all = {WHOLE_SUITE, *self._history.dependent}
        alone = needs_all.isdisjoint(case.id for case in cases)
        run = self._meter.observe(commit, self._name, focus=Focus.on(cases) if alone else None)
        return run.passing if isinstance(run, Measurement) else set()

    def _ran_alone(self, commit: str) -> bool:
        return any(run.partial for run in self._meter.runs(commit, self._name)[-1:])

    def _affordable_reruns(self, commit: str) -> int:
        """How many reruns there is time for, going by the last run."""
        seconds = sum(run.seconds for run in self._meter.runs(commit, self._name)[-1:])
        return max(_FEWEST_RERUNS, min(_MOST_RERUNS, int(_RERUN_SECONDS / max(seconds, 1))))

    def _tally(self, commit: str, test: str) -> Tally:
        return self._meter.tally(commit, self._name, test)
