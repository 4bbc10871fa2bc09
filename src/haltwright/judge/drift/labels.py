"""For the certificate: what speaks for each changed function."""

from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import Sightings, watched
from haltwright.judge.drift.functions import Edited, comparable, edited_functions
from haltwright.judge.drift.probe import Comparison, Probe
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import count


def function_labels(meter: Meter, change: Change) -> list[dict[str, str]]:
    """This costs one run of the base's tests, and calls nothing unless `drift.behaviour` is on."""
    functions = edited_functions(change)
    try:
        seen, comparisons = _evidence(meter, change, functions)
    except HaltwrightError:  # labels inform; the lack of them must not fail a finished campaign
        seen, comparisons = Sightings(), {}
    labels = {it: ", ".join(_labels(it, seen, comparisons.get(it.key))) for it in functions}
    return [
        {"path": it.new.path, "name": it.new.name, "evidence": label or "no evidence"}
        for it, label in labels.items()
    ]


def _evidence(
    meter: Meter, change: Change, functions: list[Edited]
) -> tuple[Sightings, dict[str, Comparison]]:
    old = {it.key: it.old for it in functions if it.old and it.is_python and not it.is_identical}
    drift = change.config.drift
    if not old or drift.behaviour == "off":
        return watched(meter, change.base, old) if old else Sightings(), {}
    seen = watched(meter, change.base, old, samples=drift.samples)
    wanted = [it for it in comparable(change) if it.key in old]
    return seen, Probe(meter, change, seen).comparisons(wanted)


def _labels(it: Edited, seen: Sightings, comparison: Comparison | None) -> Iterator[str]:
    if it.is_identical:
        yield "identical"
    if seen.tests.get(it.key):
        yield "run by the base's tests"
    if comparison:
        verb = "differs, compared" if comparison.counterexample else "compared"
        yield f"{verb} on {count(comparison.inputs, 'input')}"
