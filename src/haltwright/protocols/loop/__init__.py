"""The loop: run the fixers, then the solvers, until the criterion is certified."""

import itertools

from haltwright.agents.selection import agent_for
from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.fixers import run_fixers
from haltwright.campaign.lifecycle.ending import Ending, Halt
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.steps import GaveUp as GaveUp
from haltwright.model.events.steps import StepOpened as StepOpened
from haltwright.protocols import Protocol
from haltwright.protocols.loop import progress
from haltwright.protocols.loop.finish import try_to_converge
from haltwright.protocols.loop.learnings_file import commit_learnings, read_seed
from haltwright.protocols.loop.next_steps import (
    Planner,
    clusters_at_head,
    interrupted_improvement,
    open_step,
    reopened_step,
)
from haltwright.protocols.loop.parallel import solve_in_parallel
from haltwright.protocols.loop.planning import PlannedStep
from haltwright.protocols.loop.scout import next_opportunity, scout_causes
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
    ending = None
    while ending is None:
        ending = _advance(campaign)
    state = campaign.state
    if state.head == state.best and not state.open_steps and not ending.evidence:
        commit_learnings(campaign)
    return ending


def _advance(campaign: Campaign) -> Ending | None:
    """Take one step or several at once, or end. Return None to go on."""
    if opened := next(iter(campaign.state.open_steps.values()), None):
        is_parallel = opened.focus.get("parallel")
        return solve_in_parallel(campaign, None) if is_parallel else solve(campaign, opened)
    if not progress.met_at_base(campaign):
        _run_fixers(campaign)
    improvement = None
    if not campaign.unmet and not campaign.state.reopened:
        if campaign.config.open_goal:
            improvement = interrupted_improvement(campaign.state) or next_opportunity(campaign)
        if not improvement:
            return try_to_converge(campaign)
    if ending := progress.reason_to_stop(campaign):
        return ending
    planned = PlannedStep(improvement) if improvement else reopened_step(campaign.state)
    return solve(campaign, open_step(campaign, planned)) if planned else _solve_findings(campaign)


def _solve_findings(campaign: Campaign) -> Ending | None:
    scout_causes(campaign, clusters_at_head(campaign))
    planner = Planner(campaign)
    room = min(campaign.config.limits.jobs, progress.steps_left(campaign))
    if room > 1 and len(list(itertools.islice(planner.side_by_side(), 2))) > 1:
        budget.require_budget(campaign)
        return solve_in_parallel(campaign, planner)
    return solve(campaign, open_step(campaign, planner.ranked()[0]))


def _run_fixers(campaign: Campaign) -> None:
    try:
        run_fixers(campaign)
    except Halt:
        if campaign.unmet:  # otherwise the time that was kept back certifies it
            raise


PROTOCOL = Protocol(validate, run)
