"""Asks the scout for root causes, and for the next improvement toward an open goal."""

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
from haltwright.protocols.loop.import_summary import summarise_imports
from haltwright.protocols.loop.progress import last_work_commit

_EMPTY_PASSES = 2


def scout_causes(campaign: Campaign, clusters: list[Cluster]) -> Scouted:
    """Ask the scout once per campaign. This is only advice, so a failure is ignored."""
    if known := campaign.state.last(Scouted):
        return known
    nearby = summarise_imports(campaign, [path for cluster in clusters for path in cluster.paths])
    prompt = brief(campaign, "scout", clusters=clusters, import_summary=nearby)
    reply = _ask(campaign, "0/scout", prompt).reply
    return campaign.record(Scouted(summary=reply.summary, causes=reply.findings))


def next_opportunity(campaign: Campaign) -> Cluster | None:
    """The next thing to improve, or None once two passes over this tree have found nothing."""
    step, nearby = len(campaign.state.all(StepOpened)) + 1, summarise_imports(campaign, [])
    for number in range(1, _EMPTY_PASSES + 1):
        prompt = brief(campaign, "scout", "opportunities", import_summary=nearby)
        answer = _ask(campaign, f"{step}/scout-{number}", prompt)
        if answer.silence or answer.reply.blocked:
            raise Halt("blocked", answer.silence or answer.reply.blocked)
        if answer.reply.findings:
            remark = answer.reply.findings[0]
            paths = (remark.path,) if remark.path else ()
            title = one_line(remark.text, 100) or "Make the scout's improvement"
            return Cluster("opportunity", title, (str(remark),), paths)
    return None


def _ask(campaign: Campaign, key: str, prompt: str) -> Answer:
    commit = last_work_commit(campaign)
    logs = check_logs(campaign, commit) | learnings_log(campaign.state)
    return ask(campaign, Call(key, "scout", commit, prompt, logs=logs), needs_verdict=False)
