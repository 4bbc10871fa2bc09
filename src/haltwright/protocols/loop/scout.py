"""Asks the scout for root causes, and for the next improvement toward an open goal."""

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.agent_calls.learnings import learnings_log
from haltwright.campaign.ask import Answer, ask
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import check_logs
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.model.config import Config
from haltwright.model.events.calls import CallSkipped
from haltwright.model.events.loop import Scouted
from haltwright.model.events.steps import StepOpened
from haltwright.model.measurement import Finding
from haltwright.model.text import one_line
from haltwright.protocols.loop.clusters import Cluster
from haltwright.protocols.loop.import_summary import summarise_imports
from haltwright.protocols.loop.progress import last_work_commit

EMPTY_PASSES = 2
_KEY = "0/scout"
_ONE_CLUSTER = "the findings are all of one kind, so there is nothing to put in order"


def needs_scout(config: Config, clusters: list[Cluster]) -> bool:
    return len(clusters) != 1 or "scout" in config.agents


def scout_causes(campaign: Campaign, clusters: list[Cluster]) -> None:
    """Ask the scout once per campaign. This is only advice, so a failure is ignored."""
    state = campaign.state
    if state.last(Scouted):
        return
    if not needs_scout(campaign.config, clusters):
        if not any(skipped.key == _KEY for skipped in state.all(CallSkipped)):
            tree = campaign.repository.tree_id(state.head)
            campaign.record(CallSkipped(key=_KEY, role="scout", tree=tree, reason=_ONE_CLUSTER))
        return
    nearby = summarise_imports(campaign, [path for cluster in clusters for path in cluster.paths])
    prompt = brief(campaign, "scout", clusters=clusters, import_summary=nearby)
    reply = _ask(campaign, _KEY, prompt).reply
    campaign.record(Scouted(summary=reply.summary, causes=reply.findings))


def next_opportunity(campaign: Campaign) -> Cluster | None:
    """The next thing to improve, or None once two passes over this tree have found nothing."""
    step, nearby = len(campaign.state.all(StepOpened)) + 1, summarise_imports(campaign, [])
    for number in range(1, EMPTY_PASSES + 1):
        prompt = brief(campaign, "scout", "opportunities", import_summary=nearby)
        answer = _ask(campaign, f"{step}/scout-{number}", prompt)
        if answer.silence or answer.reply.blocked:
            raise Halt("blocked", answer.silence or answer.reply.blocked)
        if answer.reply.findings:
            remark = answer.reply.findings[0]
            finding = Finding(rule="", path=remark.path, line=remark.line, message=remark.text)
            title = one_line(remark.text, 100) or "Make the scout's improvement"
            return Cluster("opportunity", title, (finding,))
    return None


def _ask(campaign: Campaign, key: str, prompt: str) -> Answer:
    commit = last_work_commit(campaign)
    logs = check_logs(campaign, commit) | learnings_log(campaign.state)
    return ask(campaign, Call(key, "scout", commit, prompt, logs=logs), needs_verdict=False)
