"""The loop: fix, then solve one thing at a time, until the halting criterion is certified."""

from collections import Counter

from haltwright.agents.selection import agent_for
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.fixers import run_fixers
from haltwright.campaign.lifecycle.ending import Ending, Halt
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.steps import GaveUp, StepOpened
from haltwright.protocols import Protocol
from haltwright.protocols.loop import progress
from haltwright.protocols.loop.clusters import Cluster, clusters
from haltwright.protocols.loop.finish import close
from haltwright.protocols.loop.learnings_file import commit_learnings, read_seed
from haltwright.protocols.loop.scout import opportunity, scouted
from haltwright.protocols.loop.solver import solve
from haltwright.system.repository import Repository

_NO_CRITERION = f"""\
there is no halting criterion, so nothing could say when the work is done.
Write one in {FILE_NAME}:

    until = ["tests == 0"]

    [checks.tests]
    run = "python -m pytest"

or pass `--until "tests == 0"`, or `--recipe modernize`."""


def validate(config: Config, repository: Repository) -> None:
    if not config.until:
        raise HaltwrightError(_NO_CRITERION)
    if config.open_goal and not (agent_for(config, "scout") and agent_for(config, "solver")):
        raise HaltwrightError(
            f"checks.{config.open_goal}: only an agent can see opportunities. Pass `--agent`, or "
            "add [agents.builder]."
        )


def run(campaign: Campaign) -> Ending:
    read_seed(campaign)
    while not (ending := _turn(campaign)):
        pass
    if (
        campaign.state.head == campaign.state.best
        and not campaign.state.open_steps
        and not ending.evidence
    ):
        commit_learnings(campaign)
    return ending


def _turn(campaign: Campaign) -> Ending | None:
    for opened in campaign.state.open_steps.values():
        return solve(campaign, opened)
    if not progress.held_from_the_start(campaign):
        _fix(campaign)
    improvement = None
    if not campaign.unmet and not campaign.state.reopened:
        improvement = opportunity(campaign) if campaign.config.open_goal else None
        if not improvement:
            return close(campaign)
    return progress.reason_to_stop(campaign) or solve(campaign, open_step(campaign, improvement))


def _fix(campaign: Campaign) -> None:
    try:
        run_fixers(campaign)
    except Halt:
        if campaign.unmet:  # otherwise the time that was kept back certifies it
            raise


PROTOCOL = Protocol(validate, run)


_MOST_FINDINGS = 100


def open_step(campaign: Campaign, improvement: Cluster | None) -> StepOpened:
    cluster = improvement or _reopened(campaign) or _next_cluster(campaign)
    state = campaign.state
    focus = {
        "cluster": cluster.id,
        "findings": cluster.findings[:_MOST_FINDINGS],
        "paths": cluster.paths[:_MOST_FINDINGS],
    }
    number = str(len(state.all(StepOpened)) + 1)
    return campaign.record(
        StepOpened(step=number, base=state.head, title=cluster.title, focus=focus)
    )


def _reopened(campaign: Campaign) -> Cluster | None:
    if not (objections := campaign.state.reopened):
        return None
    paths = tuple(sorted({each.path for each in objections if each.path}))
    return Cluster(
        "reopened", "Repair what the closing tests found", tuple(map(str, objections)), paths
    )


def _next_cluster(campaign: Campaign) -> Cluster:
    """In the scout's order, but one that was given up waits until the others have had a turn."""
    state, found = campaign.state, clusters(campaign)
    advised = [cause.id for cause in scouted(campaign, found).causes]
    about = {opened.step: opened.focus.get("cluster") for opened in state.all(StepOpened)}
    failures = Counter(about.get(each.step) for each in state.all(GaveUp) if not each.blocked)

    def turn(cluster: Cluster) -> tuple[int, int]:
        return failures[cluster.id], [*advised, cluster.id].index(cluster.id)

    return min(found, key=turn)
