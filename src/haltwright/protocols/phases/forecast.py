"""Counts the steps and calls that a roadmap has left."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.plan_file import PlanFile
from haltwright.model.events.phases import Partitioned, PhaseKept, PhaseScope
from haltwright.model.forecast import Workload
from haltwright.plans.panel_selection import select_panel
from haltwright.protocols.phases.phase import Phase, roadmap_of
from haltwright.protocols.phases.progress import open_items


def workload(campaign: Campaign) -> Workload:
    PlanFile(campaign)  # puts the plan where the roadmap is read from
    config, state, roadmap = campaign.config, campaign.state, roadmap_of(campaign)
    on_tracks = {kept.item for kept in state.all(PhaseKept)}
    items = [item for item in open_items(campaign, roadmap) if item.id not in on_tracks]
    work = Workload(steps=len(items), judgements=len(items))
    for item in items:
        work.calls.update(implementer=1, refuter=config.phases.refuters)
        if Phase(campaign, roadmap, item, "").scoped:
            continue
        work.calls["explorer"] += 1
        if config.mode != "gated":
            scope = PhaseScope(title=item.title, text=item.text, files=item.files, acceptance=())
            panel = select_panel(scope, roadmap.tree, pentester=config.phases.pentester)
            work.calls.update(list(panel.seats))
    if items and config.mode == "gated":
        work.unknown.append("How long each phase's scope will wait for your approval.")
    elif items:
        work.unknown.append("Which files the explorer will name. They may add to a phase's panel.")
    if config.mode == "tracks" and len(items) > 1:
        work.calls["partitioner"] += not state.last(Partitioned)
        work.unknown.append(
            "How the plan will split into tracks. Merging each adds reviews and a run of the tests."
        )
    return work
