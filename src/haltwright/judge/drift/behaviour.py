"""The old and the new version of a Python function differ on some input.

It applies when `drift.behaviour` is `reject` or `review`, which is also its action. The objection
shows the input. [Drift](drift.md#behaviour) says where inputs come from, and what is not compared.

Why: tests pin only the cases that someone thought of.

Example: `total >= 50` becomes `total > 50`, and no test passes 50.

Passes: a function that is run by a test which the change repairs.

To allow: name the function in `expect.symbols`.
"""

import re
from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import Recording, record_calls
from haltwright.judge.drift.functions import EditedFunction, comparable_functions, edited_functions
from haltwright.judge.drift.probe import Comparison, Probe
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, Rule
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Measurement
from haltwright.model.text import count

BEHAVIOUR = Rule("behaviour", "reject", "Keep what the code did, in cases that no test has too.")

Comparisons = dict[EditedFunction, Comparison | None]  # None for one that could not be run


def compare_functions(meter: Meter, change: Change) -> Comparisons:
    """Run both versions of each function whose behaviour may have changed."""
    functions = comparable_functions(change)
    if not functions:
        return {}
    old = {function.key: function.old for function in functions if function.old}
    recording = record_calls(meter, change.base, old, samples=change.config.drift.samples)
    comparisons = Probe(meter, change, recording).compare(functions)
    return {function: comparisons.get(function.key) for function in functions}


def behaviour_breaches(meter: Meter, change: Change, comparisons: Comparisons) -> Iterator[Breach]:
    counterexamples = {
        function: comparison.counterexample
        for function, comparison in comparisons.items()
        if comparison and comparison.counterexample
    }
    if not counterexamples:
        return
    repaired = _run_by_repaired_tests(meter, change, list(counterexamples))
    for function, counterexample in counterexamples.items():
        is_expected = function.key in repaired or any(
            expects_symbol(change.config, version.path, version.name)
            for version in function.versions
        )
        new = function.new
        yield Breach(counterexample, new.path, new.line, subject=new.name, expected=is_expected)


def _run_by_repaired_tests(
    meter: Meter, change: Change, functions: list[EditedFunction]
) -> set[str]:
    """The keys of the functions that a repaired test calls. A repair has to change behaviour."""
    repaired: set[str] = set()
    is_whole_suite = False  # a suite that gives only an exit code went from red to green
    for name in filter(meter.runs_tests, meter.names):
        before = meter.measure(change.base.commit, name)
        if not isinstance(before, Measurement) or not before.metric:
            continue
        after = meter.measure(change.head.commit, name)
        if isinstance(after, Measurement):
            is_whole_suite |= not before.cases and not after.metric
            repaired |= _repaired_tests(before, after)
    if not (repaired or is_whole_suite):
        return set()
    new = {function.key: function.new for function in functions}
    callers = record_calls(meter, change.head, new).tests
    return {key for key, tests in callers.items() if is_whole_suite or tests & repaired}


def _repaired_tests(before: Measurement, after: Measurement) -> set[str]:
    """The ids of the tests that failed or did not load, and now pass."""
    failed = {case.id for case in before.cases if case.red}
    unloaded = tuple(case.path or case.id for case in before.cases if case.outcome == "uncollected")
    ids = set()
    for case in after.cases:
        was_unloaded = case.path.startswith(unloaded) or case.id.startswith(unloaded)
        if case.outcome == "passed" and (case.id in failed or was_unloaded):
            # Under unittest, the tracer sees only the method's name.
            ids |= {case.id, re.split(r"[.:]", case.id)[-1]}
    return ids


def function_evidence(meter: Meter, change: Change) -> list[dict[str, str]]:
    """For the certificate: the evidence that each changed function still does what it did."""
    functions = edited_functions(change)
    try:
        recording, comparisons = _gather_evidence(meter, change, functions)
    except HaltwrightError:  # this only informs, so it must not fail a finished campaign
        recording, comparisons = Recording(), {}
    rows = []
    for function in functions:
        labels = ["identical"] if function.is_identical else []
        if recording.tests.get(function.key):
            labels.append("run by the base's tests")
        if comparison := comparisons.get(function.key):
            verb = "differs, compared" if comparison.counterexample else "compared"
            labels.append(f"{verb} on {count(comparison.inputs, 'input')}")
        evidence = ", ".join(labels) or "no evidence"
        rows.append({"path": function.new.path, "name": function.new.name, "evidence": evidence})
    return rows


def _gather_evidence(
    meter: Meter, change: Change, functions: list[EditedFunction]
) -> tuple[Recording, dict[str, Comparison]]:
    """Run the base's tests once, and the probe too if `drift.behaviour` is on."""
    old = {
        function.key: function.old
        for function in functions
        if function.old and function.is_traceable and not function.is_identical
    }
    if not old:
        return Recording(), {}
    if change.config.drift.behaviour == "off":
        return record_calls(meter, change.base, old), {}
    recording = record_calls(meter, change.base, old, samples=change.config.drift.samples)
    wanted = [function for function in comparable_functions(change) if function.key in old]
    return recording, Probe(meter, change, recording).compare(wanted)
