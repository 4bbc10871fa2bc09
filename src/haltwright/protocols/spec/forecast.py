"""Counts the fewest steps and calls that a spec has left."""

from haltwright.campaign.campaign import Campaign
from haltwright.model.events.spec import Implemented, SpecFrozen
from haltwright.model.forecast import Workload
from haltwright.protocols.spec import audits, document
from haltwright.protocols.spec.shards import split_audit


def workload(campaign: Campaign) -> Workload:
    state, work = campaign.state, Workload()
    document.add_users_spec(campaign)
    text = document.text(campaign)
    shards = len(split_audit(campaign, text if text.strip() else campaign.config.goal))
    if not text.strip():
        work.steps += 1
        work.calls["author"] += 1
    if not state.last(SpecFrozen):
        work.calls["auditor"] += shards
    if not state.last(Implemented):
        work.steps += 1
        work.calls["implementer"] += 2  # the last one finds nothing left to do
    elif audits.open_findings(campaign, "verify") or audits.measured_problems(campaign):
        work.steps += 1
        work.calls["implementer"] += 1
    passes = audits.CLEAN_PASSES - (0 if work.steps else audits.clean_passes(campaign, "verify"))
    work.calls.update(auditor=passes * shards, red_team=passes * shards)
    work.judgements = work.steps
    work.unknown.append(
        "How many steps the spec needs, and what the audits will find. This is the least: one "
        "step, and audits that find nothing."
    )
    return work
