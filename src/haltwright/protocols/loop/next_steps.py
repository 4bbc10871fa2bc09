"""Decides from the ledger which steps come next, and opens them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.codemods.leftovers import leftovers
from haltwright.campaign.step import open_numbered_step
from haltwright.ledger.state import State
from haltwright.ledger.step_history import step_to_continue
from haltwright.model.events.loop import Scouted
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.events.tasks import Queued
from haltwright.model.measurement import Finding
from haltwright.model.verdict import Objection
from haltwright.protocols.loop.clusters import Cluster, find_clusters
from haltwright.protocols.loop.planning import History, PlannedStep, Subject, split

_MOST_LISTED = 100  # for the briefs
_MOST_SITES = 1000  # for `HALTWRIGHT_FINDINGS`


def clusters_at_head(campaign: Campaign) -> list[Cluster]:
    unmet, head = campaign.unmet, campaign.state.head
    measurements = {aim.check: campaign.meter.require(head, aim.check) for aim in unmet}
    return find_clusters(unmet, measurements)


class Planner:
    """Plans steps on the head as it moves. Make a new one after fixers and codemods have run."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._leftovers = {aim.check: leftovers(campaign, aim.check) for aim in campaign.unmet}

    def ranked(self, without: Collection[str] = ()) -> list[PlannedStep]:
        """The interrupted step first, then those given up least often, in the scout's order."""
        campaign, state = self._campaign, self._campaign.state
        histories, last = _histories(state), state.last(StepOpened)
        advised = [cause.id for cause in (state.last(Scouted) or Scouted()).causes]
        steps: list[PlannedStep] = []
        for cluster in clusters_at_head(campaign):
            free = tuple(found for found in cluster.findings if found.path not in without)
            share = replace(cluster, findings=free) if cluster.by_file else cluster
            left = self._leftovers.get(cluster.check, {})
            steps += split(campaign.config, share, histories, left)

        def rank(step: PlannedStep) -> tuple[bool, int, bool, int]:
            history, name = step.history, step.cluster.id
            is_interrupted = last is not None and history.continues == last.step
            advice = [*advised, name].index(name)
            return not is_interrupted, history.failures, not history.continues, advice

        return sorted(steps, key=rank)

    def side_by_side(self) -> Iterator[PlannedStep]:
        """The next steps that may run beside the open ones, and beside each other.

        There are none until a step has landed, or after groundwork. Of each kind and shape of
        finding one step goes first, since its codemod may make the others needless.
        """
        state = self._campaign.state
        landed = {name for landing in state.all(Landed) for name in landing.steps}
        if not landed or state.head != state.best:
            return
        tried = {_kind(opened) for opened in state.all(StepOpened) if opened.step in landed}
        trying = {_kind(opened) for opened in state.open_steps.values()}
        held = {path for opened in state.open_steps.values() for path in opened.focus["paths"]}
        for queued in state.all(Queued):
            held.update(queued.files if queued.step in state.open_steps else ())
        for planned in self.ranked(without=held):
            if not planned.cluster.by_file:
                return
            kind = planned.cluster.id, planned.shape
            if (kind in tried or kind not in trying) and held.isdisjoint(planned.cluster.paths):
                trying.add(kind)
                held.update(planned.cluster.paths)
                yield planned


def _kind(opened: StepOpened) -> tuple[str, str]:
    return opened.focus["cluster"], opened.focus.get("shape", "")


def _histories(state: State) -> dict[Subject, History]:
    """After a failure a step's files are tried in halves, so that one cannot sink the rest."""
    ends = {end.step: end for end in state.all(GaveUp)}
    histories: dict[Subject, History] = {}
    for opened in state.all(StepOpened):
        end = ends.get(opened.step)
        continues = step_to_continue(state, opened) if end else ""
        for subject in _subjects(opened):
            history = replace(histories.get(subject, History()), continues=continues)
            if end and not end.blocked:
                half = max(1, len(opened.focus["paths"]) // 2)
                history = History(history.failures + 1, half, continues)
            histories[subject] = history
    return histories


def _subjects(opened: StepOpened) -> list[Subject]:
    focus = opened.focus
    if focus.get("by_file"):
        return [(focus["check"], path) for path in focus["paths"]]
    return [(focus["cluster"], "")]


def reopened_step(state: State) -> PlannedStep | None:
    if not state.reopened:
        return None
    findings = tuple(map(_as_finding, state.reopened))
    cluster = Cluster("reopened", "Repair what the closing tests found", findings)
    return PlannedStep(cluster, _histories(state).get((cluster.id, ""), History()))


def _as_finding(objection: Objection) -> Finding:
    return Finding(rule="", path=objection.path, line=objection.line, message=objection.message)


def interrupted_improvement(state: State) -> Cluster | None:
    """The scout's improvement on which the last step waited for a person, if it did."""
    step = state.last(StepOpened)
    if not step or step.focus["cluster"] != "opportunity" or not step_to_continue(state, step):
        return None
    findings = (
        Finding(rule="", path=site["path"], line=site["line"], message=site["message"])
        for site in sites_of(step)
    )
    return Cluster("opportunity", step.title, tuple(findings))


def sites_of(opened: StepOpened) -> list[dict[str, Any]]:
    """A step's findings, as `HALTWRIGHT_FINDINGS` has them. Older ledgers hold only their text."""
    if "sites" in opened.focus:
        return list(opened.focus["sites"])
    texts = opened.focus["findings"]
    return [{"check": "", "path": "", "line": 0, "message": text} for text in texts]


def open_step(campaign: Campaign, planned: PlannedStep, *, parallel: bool = False) -> StepOpened:
    state, cluster = campaign.state, planned.cluster
    sites = []
    for found in cluster.findings[:_MOST_SITES]:
        has_rule = found.rule in ("line", "pattern") or found.message.startswith(found.rule)
        message = found.message if has_rule else f"{found.rule} {found.message}".strip()
        place = {"check": cluster.check, "path": found.path, "line": found.line}
        sites.append(place | {"message": message})
    focus = {
        "cluster": cluster.id,
        "check": cluster.check,
        "by_file": cluster.by_file,
        "findings": [str(finding) for finding in cluster.findings[:_MOST_LISTED]],
        "sites": sites,
        "paths": cluster.paths[:_MOST_LISTED],
        "shape": planned.shape,
        "reasons": planned.reasons,
        "other_files": _count_other_files(campaign, cluster),
        "parallel": parallel,
    }
    by_name = {opened.step: opened for opened in state.all(StepOpened)}
    earlier, last = by_name.get(planned.history.continues), state.last(StepOpened)
    if not earlier and last and not (parallel or last.focus.get("parallel")):
        earlier = last  # if it was interrupted, its work goes on even though its findings are gone
    return open_numbered_step(campaign, cluster.title, focus, earlier)


def _count_other_files(campaign: Campaign, cluster: Cluster) -> int:
    """How many more files a codemod for this step's check could be run on."""
    if not cluster.by_file:
        return 0
    findings = campaign.meter.require(campaign.state.head, cluster.check).all_findings
    return len({finding.path for finding in findings if finding.path} - set(cluster.paths))
