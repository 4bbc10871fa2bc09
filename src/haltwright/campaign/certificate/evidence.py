"""Measures what a certificate claims. A campaign and `verify` both gather it here."""

import itertools
from collections.abc import Collection, Sequence

from haltwright.checks.meter import Meter, metrics
from haltwright.judge.change import Change
from haltwright.judge.final_runs import FinalRuns
from haltwright.judge.judge import compare
from haltwright.judge.replay import replays
from haltwright.model.certificate import Constraints, Criterion, Evidence
from haltwright.model.measurement import Measurement
from haltwright.model.verdict import Objection


def gather(
    meter: Meter, chain: Sequence[str], waived: Collection[str], *, replay: bool
) -> Evidence:
    """`chain` runs from the base to the head, which is measured anew in a fresh checkout."""
    meter, base, head = meter.afresh(), chain[0], chain[-1]
    final = FinalRuns(meter, Change.between(meter.repository, meter.config, base, head))
    final.measure()
    replayed = replays(meter, base, head) if replay else []
    doubts = {name: final.objections(name) for name in meter.names}
    regressions = {name: _regressions(meter, chain, name, waived) for name in meter.names}
    # Reruns may have cleared a one-off failure, so the metrics are read last.
    before = meter.require_all(base)
    results = {name: meter.measure(head, name) for name in meter.names}
    after = {name: result for name, result in results.items() if isinstance(result, Measurement)}
    suites = [name for name in before if before[name].kind == "tests" or meter.runs_tests(name)]
    passed_before, passed_after = _passed(before), _passed(after)
    return Evidence(
        before=metrics(before),
        after=metrics(after),
        criteria=tuple(
            Criterion(
                comparison=str(aim),
                metric=aim.check,
                final_value=metrics(after).get(aim.check),
                target=aim.target,
                holds=aim.holds(metrics(after)),
            )
            for aim in meter.config.criterion
        ),
        constraint_met=Constraints(
            passing_tests_never_worse=not any(regressions[name] for name in suites)
            and (passed_after or 0) >= (passed_before or 0),
            passing_count_before=passed_before,
            passing_count_after=passed_after,
        ),
        replays=tuple(replayed),
        regressions=tuple(
            objection for name in meter.names for objection in regressions[name] or doubts[name]
        ),
    )


def _passed(measurements: dict[str, Measurement]) -> int | None:
    counts = [each.passed for each in measurements.values() if each.kind == "tests"]
    return sum(counts) if counts else None


def _regressions(
    meter: Meter, chain: Sequence[str], name: str, waived: Collection[str]
) -> list[Objection]:
    def between(base: str, head: str) -> list[Objection]:
        return compare(meter, Change.between(meter.repository, meter.config, base, head), name)

    direct = between(chain[0], chain[-1])
    if certain := [
        each for each in direct if each.rule in ("test-failed", "check-failed", "unmeasured")
    ]:
        return certain
    if all(each.id in waived for each in direct):
        return []
    # A test or a finding that was renamed, moved and edited over many steps cannot be recognised
    # from the two ends alone, but it can be followed from each commit to the next.
    measurable = [c for c in chain if isinstance(meter.measure(c, name), Measurement)]
    steps = itertools.pairwise(measurable)
    return [each for step in steps for each in between(*step) if each.id not in waived]
