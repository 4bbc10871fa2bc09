"""The loop: fix, then solve one thing at a time, until the halting criterion is certified."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import examine
from haltwright.campaign.ending import Ending
from haltwright.campaign.fixers import run_fixers
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Reopened
from haltwright.protocols import Protocol
from haltwright.protocols.loop import standing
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


def run(campaign: Campaign) -> Ending:
    while True:
        if not standing.held_from_the_start(campaign):
            run_fixers(campaign)
        if campaign.criterion_met and not standing.reopened(campaign):
            evidence = examine(campaign)
            if not evidence.objections:
                return Ending("converged", standing.success(campaign), evidence=evidence)
            campaign.record(Reopened(objections=tuple(evidence.objections)))
        if ending := standing.reason_to_stop(campaign) or solve(campaign):
            return ending


PROTOCOL = Protocol(validate, run)
