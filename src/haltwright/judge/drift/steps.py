"""The drift rules that have to run something. The judge asks for them last."""

from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.behaviour import behaviour_breaches, compared
from haltwright.judge.drift.golden import golden_breaches
from haltwright.judge.drift.uncovered import uncovered_breaches
from haltwright.judge.guards.spec_drift import generated_breaches, spec_drift
from haltwright.judge.rules import Rule
from haltwright.model.verdict import Objection

BEHAVIOUR = Rule("behaviour", "reject", "Keep what the code did, in cases that no test has too.")
GOLDEN = Rule("golden", "reject", "Its output must stay the same.")
UNCOVERED = Rule("uncovered", "reject", "Add a test that runs it.")


def drift_objections(meter: Meter, change: Change) -> Iterator[Objection]:
    drift = change.config.drift
    if not change.files:
        return
    yield from map(spec_drift.objection, generated_breaches(meter, change))
    if drift.covered:
        yield from map(UNCOVERED.objection, uncovered_breaches(meter, change))
    if drift.behaviour != "off":
        breaches = behaviour_breaches(meter, change, compared(meter, change))
        found = [*map(BEHAVIOUR.objection, breaches)]
        found += map(GOLDEN.objection, golden_breaches(meter, change))
        yield from (each.replace(action=drift.behaviour) for each in found)
    elif "behaviour" not in drift.model_fields_set:  # listing golden commands is enough
        yield from map(GOLDEN.objection, golden_breaches(meter, change))
