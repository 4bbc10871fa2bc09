"""Runs the tests in other orders, to find those that pass only in the usual one."""

from haltwright.checks.meter import Meter
from haltwright.model.certificate import Replay
from haltwright.model.measurement import Measurement, Unmeasured

_SEEDS = (42, 137, 9001)
_WHOLE_RUN = "the test run as a whole"


def replays(meter: Meter, base: str, head: str) -> list[Replay]:
    """A test that already depended on order at the base is reported, not blamed."""
    seeds = [*_SEEDS, *range(_SEEDS[-1] + 1, _SEEDS[-1] + 100)][: meter.config.replays]
    found = []
    for name in meter.names:
        usual = meter.measure(head, name)
        if isinstance(usual, Unmeasured) or not (usual.kind == "tests" or meter.runs_tests(name)):
            continue
        runs = {seed: meter.run(head, name, seed=seed) for seed in seeds}
        broken = {seed: _broken(usual, run) for seed, run in runs.items()}
        for seed in (seed for seed in seeds if broken[seed]):
            # What the order breaks, it breaks every time. The rest is chance.
            again = _broken(usual, meter.run(head, name, seed=seed))
            meter.history.flaky |= broken[seed] - again - {_WHOLE_RUN}
            broken[seed] &= again
        excused = set().union(*broken.values())
        if excused and base != head:
            was = meter.require(base, name)
            excused = {
                test for seed in seeds for test in _broken(was, meter.run(base, name, seed=seed))
            }
        found += [
            Replay(
                check=name,
                seed=seed,
                command=meter.config.checks[name].run or "",
                shuffled=isinstance(run, Measurement) and run.shuffled,
                result=run.reason if isinstance(run, Unmeasured) else str(run),
                broke=tuple(sorted(broken[seed] - excused)),
                already_broke=tuple(sorted(broken[seed] & excused)),
            )
            for seed, run in runs.items()
        ]
    return found


def _broken(usual: Measurement, shuffled: Measurement | Unmeasured) -> set[str]:
    if isinstance(shuffled, Unmeasured):
        return {_WHOLE_RUN}
    if shuffled.kind != "tests":
        return {_WHOLE_RUN} if shuffled.metric > usual.metric else set()
    red = {case.id for case in shuffled.cases if case.red}
    return red - {case.id for case in usual.cases if case.red}
