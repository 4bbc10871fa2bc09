"""Behaviour that no test pins: a changed Python function must do what it did."""

import re
from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import watched
from haltwright.judge.drift.functions import Edited, comparable
from haltwright.judge.drift.probe import Comparison, Probe
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach
from haltwright.model.measurement import Measurement


def compared(meter: Meter, change: Change) -> dict[Edited, Comparison | None]:
    """Each function that may have changed, and what came of it; None if it could not be run."""
    if not (functions := comparable(change)):
        return {}
    old = {it.key: it.old for it in functions if it.old}
    seen = watched(meter, change.base, old, samples=change.config.drift.samples)
    found = Probe(meter, change, seen).comparisons(functions)
    return {it: found.get(it.key) for it in functions}


def behaviour_breaches(
    meter: Meter, change: Change, comparisons: dict[Edited, Comparison | None]
) -> Iterator[Breach]:
    """A repair has to change behaviour, so it is only put on record, as is what `expect` names."""
    differing = {it: found for it, found in comparisons.items() if found and found.counterexample}
    repaired = _run_by_repaired_tests(meter, change, list(differing)) if differing else set()
    for it, found in differing.items():
        sides = filter(None, (it.old, it.new))
        is_named = any(expects_symbol(change.config, each.path, each.name) for each in sides)
        path, line, is_exempt = it.new.path, it.new.line, is_named or it.key in repaired
        yield Breach(found.counterexample, path, line, subject=it.new.name, expected=is_exempt)


def _run_by_repaired_tests(meter: Meter, change: Change, functions: list[Edited]) -> set[str]:
    repaired: set[str] = set()
    is_whole_suite = False
    for name in filter(meter.runs_tests, meter.names):
        before = meter.measure(change.base.commit, name)
        if not isinstance(before, Measurement) or not before.metric:
            continue
        if isinstance(after := meter.measure(change.head.commit, name), Measurement):
            is_whole_suite |= not before.cases and not after.metric
            repaired |= _repaired(before, after)
    if not (repaired or is_whole_suite):
        return set()
    seen = watched(meter, change.head, {it.key: it.new for it in functions})
    return {key for key, tests in seen.tests.items() if is_whole_suite or tests & repaired}


def _repaired(before: Measurement, after: Measurement) -> set[str]:
    """Their ids and, since that is all the tracer sees of unittest, their methods' names."""
    failed = {case.id for case in before.cases if case.red}
    unloaded = tuple(it.path or it.id for it in before.cases if it.outcome == "uncollected")
    passed = [case for case in after.cases if case.outcome == "passed"]
    loaded = {it.id for it in passed if it.path.startswith(unloaded) or it.id.startswith(unloaded)}
    ids = loaded | (failed & {case.id for case in passed})
    return ids | {re.split(r"[.:]", each)[-1] for each in ids}
