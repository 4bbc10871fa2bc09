"""Runs the tests most likely to fail first, and stops at the first regression."""

import itertools
import posixpath
from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.flakes import Pair, Reruns
from haltwright.judge.checks.test_failed import failure
from haltwright.judge.policy import apply_policy
from haltwright.model.measurement import Case, Focus, Measurement, Unmeasured
from haltwright.model.verdict import Objection, Verdict
from haltwright.source.imports import import_graph

_SLOW_SECONDS = 5  # of tests alone; below it, starting the runner once more would cost more
_SLOW_SECONDS_IN_ALL = 120  # where the runner does not say how long its tests take
_SHARE_TRIED_FIRST = 0.25


def is_slow(meter: Meter, name: str, usual: Measurement) -> bool:
    if usual.durations:
        return sum(usual.durations.values()) >= _SLOW_SECONDS
    return meter.runs_tests(name) and usual.seconds >= _SLOW_SECONDS_IN_ALL


def first_regressions(meter: Meter, change: Change, name: str) -> list[Objection]:
    """Run a suite until a test regresses. If none does, the run becomes the head's measurement."""
    base, head = change.base.commit, change.head.commit
    before = meter.require(base, name)
    if not before.durations or meter.known(head, name):
        return []
    watched = {case.id: case for case in before.cases if _is_watched(meter, change, case)}
    likeliest = tuple(_likeliest_files(meter, change, before))
    if watched and likeliest:
        result = meter.observe(head, name, focus=Focus(files=likeliest, watched=tuple(watched)))
        failures = _confirmed_failures(meter, change, name, watched, result)
        # A test that needs others to run before it proves nothing by failing without them.
        independent = [case for case in failures if case.id not in meter.history.dependent]
        if independent:
            return list(map(failure, independent))
    # The whole suite keeps its usual order, so that a run which gets to the end is a measurement.
    steady = tuple(watched.keys() - meter.history.flaky)
    result = meter.observe(head, name, focus=Focus(watched=steady))
    if isinstance(result, Measurement) and result.partial:
        return list(map(failure, _confirmed_failures(meter, change, name, watched, result)))
    meter.remember(head, name, result, lasting=True)
    return []


def _is_watched(meter: Meter, change: Change, case: Case) -> bool:
    """Whether this test's failure would reject the change."""
    if case.outcome != "passed" or case.id in meter.history.flaky:
        return False
    return apply_policy(change.config, Verdict(), [failure(case)]).verdict == "reject"


def _confirmed_failures(
    meter: Meter,
    change: Change,
    name: str,
    watched: dict[str, Case],
    result: Measurement | Unmeasured,
) -> list[Case]:
    if isinstance(result, Unmeasured):
        return []
    failed = [case for case in result.cases if case.red and case.id in watched]
    failures = [Pair(watched[case.id], case) for case in failed]
    return [pair.new for pair in Reruns(meter, change, name).regressions(failures)]


def _likeliest_files(meter: Meter, change: Change, before: Measurement) -> Iterator[str]:
    """The test files that are nearest to the change or found regressions, as time allows."""
    distance = _distances(change)
    regressions_found = meter.history.regressions_found
    stems = {posixpath.basename(path).partition(".")[0] for path in change.files}

    def rank(path: str) -> tuple[int, bool, int, float]:
        is_named_alike = any(stem in posixpath.basename(path) for stem in stems)
        return (
            distance.get(path, 1),
            not is_named_alike,
            -regressions_found[path],
            before.durations[path],
        )

    near = [path for path in before.durations if path in distance or regressions_found[path]]
    allowance = _SHARE_TRIED_FIRST * sum(before.durations.values())
    for path in sorted(near, key=rank):
        if path in change.head.files and before.durations[path] <= allowance:
            allowance -= before.durations[path]
            yield path


def _distances(change: Change) -> dict[str, int]:
    """How many imports lie between each file and the nearest changed one."""
    graph = import_graph(change.base)
    distance: dict[str, int] = {}
    frontier, steps = set(change.files), itertools.count()
    while frontier:
        distance |= dict.fromkeys(frontier, next(steps))
        frontier = graph.importers(frontier) - distance.keys()
    return distance
