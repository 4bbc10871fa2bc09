"""Decides what the next step is about."""

from collections import Counter

from haltwright.campaign.campaign import Campaign
from haltwright.model.events.steps import GaveUp, StepOpened
from haltwright.protocols.loop.clusters import Cluster, clusters
from haltwright.protocols.loop.scouting import scouted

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
