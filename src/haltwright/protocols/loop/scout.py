"""The scout: root causes before the first step, and the next improvement toward an open goal."""

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.agent_calls.learnings import learnings_log
from haltwright.campaign.ask import Answer, ask
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import check_logs
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.model.events.loop import Scouted
from haltwright.model.events.steps import StepOpened
from haltwright.model.text import one_line
from haltwright.protocols.loop.clusters import Cluster
from haltwright.protocols.loop.import_summary import entanglement
from haltwright.protocols.loop.progress import last_work

EMPTY_PASSES = 2


def scouted(campaign: Campaign, clusters: list[Cluster]) -> Scouted:
    """The scout's map, which is advice: if the scout fails, the work goes on without it."""
    if known := campaign.state.last(Scouted):
        return known
    nearby = entanglement(campaign, [path for cluster in clusters for path in cluster.paths])
    told = brief(campaign, "scout", clusters=clusters, entanglement=nearby)
    reply = _ask(campaign, "0/scout", told).reply
    return campaign.record(Scouted(summary=reply.summary, causes=reply.findings))


def opportunity(campaign: Campaign) -> Cluster | None:
    """The next thing to improve, or None once two passes over this tree have found nothing."""
    state = campaign.state
    for number in range(1, EMPTY_PASSES + 1):
        done = [landed.title for landed in reversed(state.landings)]
        told = brief(
            campaign, "scout", "opportunities", done=done, entanglement=entanglement(campaign, [])
        )
        answer = _ask(campaign, f"{len(state.all(StepOpened)) + 1}/scout-{number}", told)
        if answer.silence or answer.reply.blocked:
            raise Halt("blocked", answer.silence or answer.reply.blocked)
        for remark in answer.reply.findings[:1]:
            paths = (remark.path,) if remark.path else ()
            title = one_line(remark.text, 100) or "Make the scout's improvement"
            return Cluster("opportunity", title, (str(remark),), paths)
    return None


def _ask(campaign: Campaign, key: str, prompt: str) -> Answer:
    commit = last_work(campaign)
    logs = check_logs(campaign, commit) | learnings_log(campaign.state)
    return ask(campaign, Call(key, "scout", commit, prompt, logs=logs), needs_verdict=False)
