"""Measures the head of a finished branch again, since "done" needs a fresh good run."""

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.flakes import rerun_changed_tests
from haltwright.judge.checks.outages import require_as_recorded
from haltwright.judge.test_changes.pairing import Pairing
from haltwright.model.measurement import Measurement, Unmeasured
from haltwright.model.text import short_list
from haltwright.model.verdict import Objection

NO_GOOD_RUN = "no-good-run"
_TRIES_FOR_A_GOOD_RUN = 3


class FinalRuns:
    """Call `measure`, then make any replays, and then ask for the `objections`."""

    def __init__(self, meter: Meter, branch: Change) -> None:
        self._meter, self._branch = meter, branch
        self._base, self._head = branch.base.commit, branch.head.commit
        self._earlier_runs = {name: len(meter.runs(self._head, name)) for name in meter.names}

    def measure(self) -> None:
        meter = self._meter
        for name in meter.names:
            if self._head == self._base and self._earlier_runs[name]:
                self._earlier_runs[name] = 0  # nothing has landed since this command ran them
            else:
                meter.measure(self._head, name, again=True)
                # An outage may have caused the base's failures, and have ended since.
                meter.history.failing.clear()
            rerun_changed_tests(meter, self._branch, name)
            if not self._has_regressed(name):
                require_as_recorded(meter, self._head, name, control=self._base)

    def objections(self, name: str) -> list[Objection]:
        """Object to a suite that the branch made flaky, or that gives no single good run."""
        meter = self._meter
        if not self._is_suite(name) or isinstance(meter.measure(self._head, name), Unmeasured):
            return []
        # An earlier step may have made a test flaky, and the steps after it then excused that.
        suspects = set(meter.history.flaky)
        return rerun_changed_tests(meter, self._branch, name, suspects) or self._no_good_run(name)

    def _is_suite(self, name: str) -> bool:
        return self._meter.is_suite(name, self._meter.require(self._base, name))

    def _has_regressed(self, name: str) -> bool:
        """Whether reruns have shown a fault of the head's own, which is then no outage."""
        before, after = self._meter.require(self._base, name), self._meter.measure(self._head, name)
        if isinstance(after, Unmeasured) or (after.metric and not before.metric):
            return True
        pairs = Pairing(self._branch, before.cases, after.cases).pairs
        return any(old.outcome == "passed" and new.red for old, new in pairs)

    def _no_good_run(self, name: str) -> list[Objection]:
        meter, head = self._meter, self._head
        summary = meter.require(head, name)

        def is_good(run: Measurement | Unmeasured) -> bool:
            return (
                isinstance(run, Measurement) and not run.partial and run.passing >= summary.passing
            )

        if summary.kind == "exit" and summary.exit_code:
            message = (
                f"`{name}` fails, and gives only an exit code, so nothing shows which tests pass. "
                "It has to pass, or to report its tests one by one."
            )
        elif any(map(is_good, meter.runs(head, name)[self._earlier_runs[name] :])) or any(
            is_good(meter.observe(head, name)) for _ in range(_TRIES_FOR_A_GOOD_RUN)
        ):
            return []
        else:
            flaky = short_list(sorted(meter.history.flaky))
            message = (
                f"No single run of `{name}` was good: each time, another flaky test failed "
                f"({flaky}). Repair them, or list them under `flaky`."
            )
        return [Objection.of(NO_GOOD_RUN, "reject", message, subject=name)]
