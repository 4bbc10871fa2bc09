"""Tracks: the same loop on independent parts of the plan at once, then one merge at a time."""

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import ask
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import commit_own_files
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.model.events.phases import Partitioned, PhaseBlocked, TracksForked
from haltwright.plans.phase_documents import tracks_document
from haltwright.plans.tracks import partition
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.commits import show_track
from haltwright.protocols.phases.integration import integrate
from haltwright.protocols.phases.phase import plan_context, roadmap_of
from haltwright.protocols.phases.sequence import develop
from haltwright.system.threads import in_parallel

_LEAST_CONTRACT = (
    "Follow the conventions of the existing code, and change no interface that another track uses."
)


def run_tracks(campaign: Campaign) -> list[PhaseBlocked]:
    """A track that is blocked holds up no other, and stays on its own branch."""
    plan = campaign.state.last(Partitioned) or campaign.record(_partitioned(campaign))
    tracks = list(plan.tracks)
    if not tracks:
        return []
    if not campaign.state.last(TracksForked):
        roadmap = roadmap_of(campaign)
        contract = {roadmap.path("TRACKS.md"): tracks_document(roadmap, plan).encode()}
        commit_own_files(campaign, contract, "Add the tracks and their conventions contract")
        campaign.record(TracksForked(base=campaign.state.head))
    for track in tracks:
        show_track(campaign, track)
    jobs, cancel = campaign.config.limits.jobs, campaign.workspace.cancel
    stopped = in_parallel(lambda track: develop(campaign, track), tracks, jobs, cancel)
    return [
        blocked
        for track, waiting in zip(tracks, stopped, strict=True)
        for blocked in waiting or integrate(campaign, track)
    ]


def _partitioned(campaign: Campaign) -> Partitioned:
    roadmap = roadmap_of(campaign)
    items = progress.open_items(campaign, roadmap)
    if len(items) < 2:
        return Partitioned(straight="fewer than two items are open")
    listed = [f"`{item.id}` {item.title}" for item in items]
    told = brief(campaign, "partitioner", **plan_context(campaign, roadmap), open_items=listed)
    question = Call("tracks/partitioner", "partitioner", campaign.state.head, told)
    answer = ask(campaign, question, needs_verdict=False)
    if answer.silence:
        raise Halt("blocked", f"No tracks could be worked out: {answer.silence}")
    found = partition(items, answer.reply.items, campaign.config.phases.tracks)
    contract = answer.reply.conventions.strip() or (_LEAST_CONTRACT if found.tracks else "")
    return found.replace(conventions=contract)
