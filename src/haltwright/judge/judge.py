"""Compares two trees. Red means worse than the base, whatever state the base is in."""

from haltwright.checks.meter import Meter
from haltwright.judge.census import census
from haltwright.judge.change import Change
from haltwright.judge.ratchet import ratchet
from haltwright.model.criterion import Metrics
from haltwright.model.measurement import Measurement, Unmeasured
from haltwright.model.verdict import Objection, Verdict


def judge(meter: Meter, base: str, head: str, *, thorough: bool = False) -> Verdict:
    """The verdict on a change. Unless `thorough`, it stops at the first check that rejects."""
    change = Change.between(meter.repository, meter.config, base, head)
    before = {name: meter.require(base, name).metric for name in meter.names}
    after: Metrics = {}
    verdict = Verdict(before=before)
    for name in meter.names:
        if verdict.verdict == "reject" and not thorough:
            break
        verdict = verdict.plus(compare(meter, change, name))
        if isinstance(result := meter.measure(head, name), Measurement):
            after[name] = result.metric
    return verdict.but(after=after)


def compare(meter: Meter, change: Change, name: str) -> list[Objection]:
    """What one check has against a change."""
    before = meter.require(change.base.commit, name)
    after = meter.measure(change.head.commit, name)
    if isinstance(after, Unmeasured):
        message = f"`{name}` can no longer be measured: {after.reason}"
        return [Objection.of("unmeasured", "reject", message, subject=name)]
    aims = [each for each in meter.config.criterion if each.check == name]
    unmet = [each for each in aims if not each.holds({name: before.metric})]
    if before.kind == "number":
        worse = [each for each in unmet if each.gap(after.metric) > each.gap(before.metric)]
        objections = []
    elif "tests" in (before.kind, after.kind) or before.kind == "exit":
        worse, objections = [], census(change, name, before, after)
    else:
        worse, objections = [], ratchet(change, name, before, after, driven=bool(unmet))
    if not any(objection.action == "reject" for objection in objections):
        worse += [a for a in aims if a not in unmet and not a.holds({name: after.metric})]
    return objections + [
        Objection.of(
            "criterion",
            "reject",
            f"`{name}` went from {before.metric} to {after.metric}, away from `{each}`.",
            subject=str(each),
        )
        for each in worse
    ]
