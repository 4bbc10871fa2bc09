"""Counts the steps and calls that the loop has left."""

import math
from collections import Counter
from collections.abc import Sequence

from haltwright.campaign.campaign import Campaign
from haltwright.model.events.loop import Scouted
from haltwright.model.forecast import Workload
from haltwright.model.text import count
from haltwright.protocols.loop.next_steps import Planner, clusters_at_head, reopened_step
from haltwright.protocols.loop.planning import PlannedStep
from haltwright.protocols.loop.progress import steps_left
from haltwright.protocols.loop.scout import EMPTY_PASSES, needs_scout

# It is judged whole, and again without the sites where it is wrong. Short runs find those.
_RUNS_FOR_A_CODEMOD = 8


def workload(campaign: Campaign) -> Workload:
    state, clusters = campaign.state, clusters_at_head(campaign)
    steps = _until_met(campaign, Planner(campaign).ranked())
    if reopened := reopened_step(state):
        steps.insert(0, reopened)
    work = _work_of(campaign, len(steps))
    if fewer := _steps_with_codemods(steps):
        work.with_codemod = _work_of(campaign, *fewer)
        work.unknown.append(
            "Whether a solver will write a codemod. The case with one allows a step for the sites "
            "that it misses."
        )
    for case in filter(None, (work, work.with_codemod)):
        if clusters and not state.last(Scouted) and needs_scout(campaign.config, clusters):
            case.calls["scout"] += 1
    if any(not step.cluster.by_file for step in steps):
        work.unknown.append(
            "How many steps failing tests or a bare number need. Each cause is counted as one."
        )
    if campaign.config.open_goal:
        work.calls["scout"] += EMPTY_PASSES
        work.unknown.append(
            "How much the scout will find toward the open goal. Each improvement adds a step and "
            "3 calls to this forecast."
        )
    if len(steps) > (allowed := max(0, steps_left(campaign))):
        work.notes.append(f"`limits.iterations` allows only {count(allowed, 'more step')}.")
    return work


def _until_met(campaign: Campaign, steps: Sequence[PlannedStep]) -> list[PlannedStep]:
    """Leave out the steps that come after the criterion holds, as `lint <= 60` will early."""
    metrics, needed = dict(campaign.state.metrics), []
    for step in steps:
        check = step.cluster.check
        if any(aim.check == check and not aim.holds(metrics) for aim in campaign.unmet):
            needed.append(step)
            metrics[check] -= sum(finding.weight for finding in step.cluster.findings)
    return needed


def _steps_with_codemods(steps: Sequence[PlannedStep]) -> tuple[int, int] | None:
    """The steps and the codemods, if each cluster of several steps gets a codemod."""
    sizes = Counter(step.cluster.id for step in steps if step.cluster.by_file)
    wide = [size for size in sizes.values() if size > 1]
    # One step writes the codemod, and one repairs what it missed.
    return (len(steps) - sum(size - 2 for size in wide), len(wide)) if wide else None


def _work_of(campaign: Campaign, steps: int, codemods: int = 0) -> Workload:
    # The sweep is skipped if the one step's review has shown the skeptic the whole diff.
    has_sweep = steps > 1 or (steps == 1 and bool(campaign.state.landings))
    calls = Counter(solver=steps, skeptic=steps + codemods + has_sweep)
    # The first step goes alone. Of the others, those that run together are merged and judged again.
    jobs = campaign.config.limits.jobs
    merges = math.ceil((steps - 1) / jobs) if jobs > 1 and steps > 2 else 0
    return Workload(steps, calls, judgements=steps + merges + _RUNS_FOR_A_CODEMOD * codemods)
