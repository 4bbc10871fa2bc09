"""`answer`: records a person's answer to a campaign."""

from haltwright.api.config_tables import with_settings
from haltwright.api.open_campaign import locked_campaign
from haltwright.api.run import reopen
from haltwright.judge.policy import settings_to_allow
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Amended, Answered
from haltwright.model.observer import Observer
from haltwright.system.repository import Repository


def answer(repository: Repository, name: str | None, answered: Answered) -> str:
    """Records the answer, and returns the campaign's name. The next `run` acts on it."""
    if answered == Answered():
        raise HaltwrightError("give an answer: `--approve`, `--revise`, `--note` or `--allow`")
    if answered.approve and answered.revise:
        raise HaltwrightError("give `--approve` or `--revise`, not both")
    with locked_campaign(repository, name) as (ledger, state):
        name = ledger.locations.name
        outcome = state.ended.outcome if state.ended else "stopped"
        if outcome == "converged":
            raise HaltwrightError(f"`{name}` has converged, so nothing waits for an answer")
        if (answered.approve or answered.revise) and not state.ended:
            raise HaltwrightError(f"`{name}` has asked nothing. `haltwright run` resumes it.")
        config = state.config
        for permission in answered.allow:
            config = Config.parse(
                with_settings(config.as_written(), settings_to_allow(config, permission))
            )
        with reopen(ledger, state, Observer()) as campaign:
            if answered.allow:
                keys = ("rules",)
                campaign.record(
                    Amended(config=config.as_written(), written=state.written, keys=keys)
                )
            campaign.record(answered)
    return name
