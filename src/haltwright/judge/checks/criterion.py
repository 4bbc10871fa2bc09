"""A metric moves away from a comparison in `until`.

A comparison that held no longer does, or a `number` check gets further from one that does not hold
yet.

Why: otherwise progress on one goal could be paid for with another, and a campaign might never end.

Example: with `until = ["coverage >= 90"]`, coverage goes from 84 to 82.

Passes: a metric that gets worse while its comparison still holds.

To allow: loosen the comparison, or set `criterion = "review"` under `[rules]`.
"""

from haltwright.judge.rules import Breach, Rule
from haltwright.model.config import Config
from haltwright.model.criterion import Comparison
from haltwright.model.measurement import Measurement
from haltwright.model.verdict import Objection

CRITERION = Rule("criterion", "reject")


def unmet_goals(config: Config, name: str, measurement: Measurement) -> list[Comparison]:
    """The comparisons in `until` that a check's measurement does not meet."""
    goals = [goal for goal in config.criterion if goal.check == name]
    return [goal for goal in goals if not goal.holds({name: measurement.metric})]


def receding_goals(
    config: Config, name: str, before: Measurement, after: Measurement
) -> list[Objection]:
    """Object to a number that gets further from a goal which it did not meet."""
    goals = unmet_goals(config, name, before)
    worse = [goal for goal in goals if goal.gap(after.metric) > goal.gap(before.metric)]
    return [_objection(goal, before, after) for goal in worse]


def broken_goals(
    config: Config, name: str, before: Measurement, after: Measurement
) -> list[Objection]:
    """Object to each goal that was met and no longer is."""
    unmet_before = unmet_goals(config, name, before)
    broken = [goal for goal in unmet_goals(config, name, after) if goal not in unmet_before]
    return [_objection(goal, before, after) for goal in broken]


def _objection(goal: Comparison, before: Measurement, after: Measurement) -> Objection:
    what = f"`{goal.check}` went from {before.metric} to {after.metric}, away from `{goal}`."
    return CRITERION.objection(Breach(what, subject=str(goal)))
