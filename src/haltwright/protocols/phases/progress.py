"""Works out each item's status, which item comes next, and how the campaign ends."""

from collections.abc import Collection, Iterator, Sequence

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import decide_claims
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.campaign.plan_file import undone_tasks, update_ticks
from haltwright.model.events.phases import (
    Partitioned,
    PhaseBlocked,
    PhaseKept,
    PhasesTallied,
    ScopeApproved,
)
from haltwright.model.events.steps import Landed
from haltwright.model.events.tasks import TasksUndone
from haltwright.model.plan import (
    MERGED,
    Task,
    TaskOutcome,
    all_merged,
    describe_totals,
    propagate_outcomes,
    to_statuses,
)
from haltwright.model.summary import TaskStatus
from haltwright.model.text import one_line
from haltwright.plans.roadmap import Roadmap
from haltwright.protocols.phases.phase import (
    Phase,
    PhaseEvent,
    is_track_event,
    phase_events,
    roadmap_of,
)


def next_phase(campaign: Campaign, track: str) -> Phase | None:
    item = next_item(campaign, track)
    return Phase(campaign, roadmap_of(campaign, track), item, track) if item else None


def next_item(campaign: Campaign, track: str, done: Collection[str] = ()) -> Task | None:
    roadmap, partition = roadmap_of(campaign, track), campaign.state.last(Partitioned)
    left = [item.id for item in open_items(campaign, roadmap) if item.id not in done]
    order = partition.tracks[track] if track and partition else left
    items = (roadmap.items[name] for name in order if name in left)
    return next((item for item in items if set(item.depends).isdisjoint(left)), None)


def open_items(campaign: Campaign, roadmap: Roadmap) -> list[Task]:
    settled = _final_outcomes(campaign, roadmap)
    return [item for item in roadmap.plan.tasks if item.id not in settled]


def update_statuses(campaign: Campaign) -> tuple[TaskStatus, ...]:
    """Return each item's status, and record them if they have changed."""
    with campaign.mutex:
        roadmap, last = roadmap_of(campaign), campaign.state.last(PhasesTallied)
        undone = {item: ("reverted", reason) for item, reason in _undone_reasons(campaign).items()}
        outcomes = _blocked_outcomes(campaign) | _final_outcomes(campaign, roadmap) | undone
        tasks = to_statuses(roadmap.plan.tasks, outcomes)
        if not last or last.tasks != tasks:
            campaign.record(PhasesTallied(tasks=tasks))
    return tasks


def ending(campaign: Campaign, blocked: Sequence[PhaseBlocked]) -> Ending:
    if not blocked:
        _untick_undone(campaign)
    tasks = update_statuses(campaign)
    unchecked = tuple(_unchecked(campaign))
    if blocked:
        reason = "\n".join(block.reason for block in blocked)
        return Ending("blocked", reason, unchecked=unchecked)
    evidence = decide_claims(campaign)
    undone = [f"Phase {item} is undone: {why}." for item, why in _undone_reasons(campaign).items()]
    faults = [one_line(str(objection), 400) for objection in evidence.objections[:3]]
    reason = " ".join([_describe_totals(campaign, tasks), *undone, *faults])
    outcome = "converged" if evidence.may_converge else "partial"
    return Ending(outcome, reason, evidence=evidence, unchecked=unchecked)


def _untick_undone(campaign: Campaign) -> None:
    """An undone phase keeps its handoff, so it is not built again: a person repairs it."""
    roadmap, before = roadmap_of(campaign), _undone_reasons(campaign)
    done = [item for item in roadmap.plan.tasks if roadmap.is_done(item.id)]
    undone = undone_tasks(campaign, done)
    if undone or before:
        repaired = [item.id for item in done if item.id in before and item.id not in undone]
        update_ticks(campaign, roadmap.name, undone=undone, repaired=repaired)
    if undone != before:
        campaign.record(TasksUndone(reasons=undone))


def _undone_reasons(campaign: Campaign) -> dict[str, str]:
    last = campaign.state.last(TasksUndone)
    return last.reasons if last else {}


def _final_outcomes(campaign: Campaign, roadmap: Roadmap) -> dict[str, TaskOutcome]:
    """The items that need no more work, each with its status and the reason."""
    built, known = _built_items(campaign), {}
    for item in roadmap.plan.tasks:
        if (item.id, item.title) in built and item.id not in roadmap.handed_off:
            known[item.id] = "reverted", "its commit was undone on the branch"
        elif roadmap.is_done(item.id):
            known[item.id] = MERGED
    return propagate_outcomes(roadmap.plan.tasks, campaign.config.start, known)


def _blocked_outcomes(campaign: Campaign) -> dict[str, TaskOutcome]:
    """The items whose last event is a block, their own or their track's."""
    partition = campaign.state.last(Partitioned) or Partitioned()
    last: dict[str, PhaseEvent] = {}
    for event in phase_events(campaign.state):
        items = partition.tracks[event.item] if is_track_event(event) else [event.item]
        last |= dict.fromkeys(items, event)
    blocks = {item: event for item, event in last.items() if isinstance(event, PhaseBlocked)}
    return {item: ("blocked", block.reason) for item, block in blocks.items()}


def _built_items(campaign: Campaign) -> set[tuple[str, str]]:
    """The id and title of each phase that this campaign has put on its branch."""
    landed = {step for event in campaign.state.all(Landed) for step in event.steps}
    approvals = campaign.state.all(ScopeApproved)
    return {(event.item, event.scope.title) for event in approvals if event.step in landed}


def _describe_totals(campaign: Campaign, tasks: Sequence[TaskStatus]) -> str:
    if all_merged(tasks) and not campaign.state.all(ScopeApproved):
        return "NOTHING WAS DONE: every item was already ticked, or had its PHASE-N.md."
    straight = (campaign.state.last(Partitioned) or Partitioned()).straight
    shape = f" The plan is a straight line: {straight}." if straight else ""
    return describe_totals(tasks, "phase", "done") + shape


def _unchecked(campaign: Campaign) -> Iterator[str]:
    roadmap = roadmap_of(campaign)
    ours = {item for item, _ in _built_items(campaign)}
    ours |= {kept.item for kept in campaign.state.all(PhaseKept)}
    if found := [item for item in roadmap.items if roadmap.is_done(item) and item not in ours]:
        yield f"These items were found done, and were taken on trust: {', '.join(found)}."
    if skipped := campaign.config.phases.skip:
        yield f"These checks were skipped: {', '.join(skipped)}."
    yield "That each phase meets its acceptance criteria, beyond its tests: refuters judged that."
