"""Runs the tests in other orders, to find those that pass only in the usual one."""

from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.checks.outages import wait_for_good_run
from haltwright.model.certificate import Replay
from haltwright.model.measurement import WHOLE_SUITE, Measurement, Unmeasured

_SEEDS = (42, 137, 9001)
_RUNS_BEFORE_BLAME = 2


def run_replays(meter: Meter, base: str, head: str) -> list[Replay]:
    """Run each suite shuffled. A test that depended on order at the base is only reported."""
    found: list[Replay] = []
    for name in meter.names:
        usual = meter.measure(head, name)
        if isinstance(usual, Measurement) and meter.is_suite(name, usual):
            found += _replays_of(meter, base, head, name)
    return found


def _replays_of(meter: Meter, base: str, head: str, name: str) -> Iterator[Replay]:
    seeds = [*_SEEDS, *range(_SEEDS[-1] + 1, _SEEDS[-1] + 100)][: meter.config.replays]
    usual = meter.require(head, name)
    runs = {seed: _replay(meter, head, name, seed, control=base) for seed in seeds}
    excused: set[str] = set()
    if usual.kind == "tests" and any(broken for _, broken in runs.values()):
        for seed in seeds:
            _, broken_at_base = runs[seed] if base == head else _replay(meter, base, name, seed)
            excused |= broken_at_base
    for seed, (run, broken) in runs.items():
        blamed = broken - excused
        for _ in range(_RUNS_BEFORE_BLAME):  # a flaky test may fail twice by chance
            if blamed:
                blamed &= _newly_failing(usual, meter.run(head, name, seed=seed))
        if not blamed and not broken & excused and isinstance(run, Measurement):
            meter.add_run(head, name, run)  # if it failed, that counts like any other failure
        yield Replay(
            check=name,
            seed=seed,
            command=meter.config.checks[name].run or "",
            shuffled=isinstance(run, Measurement) and run.shuffled,
            result=run.reason if isinstance(run, Unmeasured) else str(run),
            broke=tuple(sorted(blamed)),
            already_broke=tuple(sorted(broken & excused)),
        )


def _replay(
    meter: Meter, commit: str, name: str, seed: int, control: str | None = None
) -> tuple[Measurement | Unmeasured, set[str]]:
    """A shuffled run, and the tests that its order breaks.

    Those fail with this seed, then pass in the usual order, and then fail with this seed again.
    """
    usual, shuffled = meter.require(commit, name), meter.run(commit, name, seed=seed)
    failed, skipped = _newly_failing(usual, shuffled), _newly_skipped(usual, shuffled)

    def passes_again(run: Measurement) -> bool:
        return skipped <= run.passing and failed.isdisjoint(_newly_failing(usual, run))

    if failed or skipped:
        wait_for_good_run(meter, commit, name, passes_again, control=control)
    meter.history.flaky |= skipped
    if failed:
        failed &= _newly_failing(usual, meter.run(commit, name, seed=seed))
    return shuffled, failed


def _newly_skipped(usual: Measurement, run: Measurement | Unmeasured) -> set[str]:
    if isinstance(run, Unmeasured):
        return set()
    skipped = {case.id for case in run.cases if case.outcome == "skipped"}
    return skipped & usual.passing - run.passing


def _newly_failing(usual: Measurement, run: Measurement | Unmeasured) -> set[str]:
    return {WHOLE_SUITE} if isinstance(run, Unmeasured) else run.failing - usual.failing
