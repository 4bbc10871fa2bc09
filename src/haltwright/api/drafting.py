"""The temporary campaign in which agents draft a config or a plan."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.agents import validate_agents
from haltwright.api.clean import drop_campaign
from haltwright.api.open_campaign import campaign_lock
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.lifecycle.start import require_agents, start
from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.observer import Observer
from haltwright.source.data_formats import Table
from haltwright.system.repository import Repository

_KEYS_FOR_DRAFTING = ("goal", "agents", "limits", "prompts", "sandbox", "withhold_env")


def drafting_config(repository: Repository, wanted: Table, role: str) -> Config:
    """Returns the goal, agents and limits of `wanted`, or raises if they cannot draft anything."""
    kept = {key: value for key, value in wanted.items() if key in _KEYS_FOR_DRAFTING}
    config = Config.parse(kept | {"name": f"draft-{uuid.uuid4().hex[:8]}"})
    if not config.goal.strip():
        raise HaltwrightError("a draft needs a goal. Pass `--goal`, or set `goal`.")
    require_agents(config, [role])
    validate_agents(config, repository)
    return config


@contextmanager
def drafting_campaign(
    repository: Repository, config: Config, observer: Observer
) -> Iterator[Campaign]:
    """Opens a campaign that runs no check and no `setup`, and drops it afterwards."""
    locations = Locations(repository, config.name)
    ledger = Ledger(locations)
    try:
        with campaign_lock(locations), Workspace(repository, config) as workspace:
            meter = Meter(workspace)
            yield Campaign(ledger, start(ledger, meter, {}, Observer()), meter, observer)
    except Halt as halt:
        raise HaltwrightError(f"no draft was written: {halt}") from None
    finally:
        if ledger.tip:
            drop_campaign(repository, config.name)
