"""The loop: fix, then solve one thing at a time, until the halting criterion is certified."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending, Halt
from haltwright.campaign.fixers import run_fixers
from haltwright.campaign.learnings_file import commit_learnings, read_seed
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError
from haltwright.protocols import Protocol
from haltwright.protocols.loop import standing
from haltwright.protocols.loop.choosing import open_step
from haltwright.protocols.loop.closing import close
from haltwright.protocols.loop.scouting import opportunity
from haltwright.protocols.loop.solving import solve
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
    if config.open_goal and not (config.agent("scout") and config.agent("solver")):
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
    if not standing.held_from_the_start(campaign):
        _fix(campaign)
    improvement = None
    if campaign.criterion_met and not campaign.state.reopened:
        improvement = opportunity(campaign) if campaign.config.open_goal else None
        if not improvement:
            return close(campaign)
    return standing.reason_to_stop(campaign) or solve(campaign, open_step(campaign, improvement))


def _fix(campaign: Campaign) -> None:
    try:
        run_fixers(campaign)
    except Halt:
        if not campaign.criterion_met:  # otherwise the time that was kept back certifies it
            raise


PROTOCOL = Protocol(validate, run)
