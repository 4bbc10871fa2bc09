"""Notices that the environment has changed: tests fail on a commit on which they used to pass.

Nothing can be judged then, since a broken change would look no worse than its base.
"""

from collections.abc import Callable

from haltwright.checks.meter import Meter
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import WHOLE_SUITE, Measurement, Unmeasured
from haltwright.model.text import one_line, short_list, tail

_PAUSES_SECONDS = (1, 4, 10)
_SLOW_SECONDS = 300  # a suite that takes longer is tried again only once


class EnvironmentChanged(HaltwrightError):
    """Tests that passed on a commit no longer do, on that same commit."""


def wait_for_good_run(
    meter: Meter,
    commit: str,
    name: str,
    is_good: Callable[[Measurement], bool],
    *,
    control: str | None = None,
) -> Measurement:
    """Run the whole suite until it gives a good run, with short pauses. Raises if none comes.

    After a bad run the `control` commit is run too, so that an outage shows on both trees.
    """
    is_slow = meter.usual_seconds.get(name, 0) > _SLOW_SECONDS
    pauses = _PAUSES_SECONDS[:1] if is_slow else _PAUSES_SECONDS
    for pause in (0, *pauses):
        meter.workspace.cancel.wait(pause)
        run = meter.observe(commit, name)
        if isinstance(run, Measurement) and is_good(run):
            return run
        if control:
            meter.observe(control, name)
    raise EnvironmentChanged(
        f"the environment has changed: `{name}` did better at {commit[:7]} before, and on that "
        f"same commit {_describe(run)}\n"
        "No change can be judged while that lasts, so none was kept or blamed. Restore what the "
        "tests need, such as a service or a package, and the same command goes on from here. If "
        "the change is there to stay, commit a repair of those tests."
    )


def require_as_recorded(meter: Meter, commit: str, name: str, control: str | None = None) -> None:
    """Make sure that a suite does as well on a commit as the ledger says that it did."""
    if _falls_short(meter, commit, name, meter.measure(commit, name)):
        is_good = meter.recorded[commit, name].are_met_by
        good = wait_for_good_run(meter, commit, name, is_good, control=control)
        meter.remember(commit, name, good, lasting=True)


def require_base_as_recorded(meter: Meter, base: str, head: str, name: str) -> None:
    """Apply `require_as_recorded` to a base, unless the head shows that the tests can pass."""
    before, after = meter.measure(base, name), meter.measure(head, name)
    if isinstance(before, Measurement) and isinstance(after, Measurement):
        is_repair = before.metric and not after.metric and after.passed >= before.passed
        if is_repair or not _falls_short(meter, base, name, after):
            return
    require_as_recorded(meter, base, name)


def _falls_short(meter: Meter, commit: str, name: str, run: Measurement | Unmeasured) -> bool:
    """Whether a run is worse than what the ledger says of this commit."""
    recorded = meter.recorded.get((commit, name))
    if recorded is None or not (recorded.passed or meter.runs_tests(name)):
        return False
    return isinstance(run, Unmeasured) or not recorded.are_met_by(run)


def _describe(run: Measurement | Unmeasured) -> str:
    if isinstance(run, Unmeasured):
        return f"it can no longer be measured: {run.reason}"
    if failing := sorted(run.failing - {WHOLE_SUITE}):
        message = next(case.message for case in run.cases if case.red)
        return f"it now gives {run}. Failing: {short_list(failing)}. {one_line(message, 300)}"
    return f"it now gives {run}.\n{tail(run.log, 10)}".rstrip()
