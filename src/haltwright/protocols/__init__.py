"""The protocols. Each decides, from a campaign's state, which questions and steps come next."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.system.repository import Repository


@dataclass(frozen=True)
class Protocol:
    validate: Callable[[Config, Repository], None]  # refuses a campaign before anything is spent
    run: Callable[[Campaign], Ending]


def protocol_of(config: Config) -> Protocol:
    """Import the configured protocol. Each package here is one, and exports it as `PROTOCOL`."""
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if config.protocol not in known:
        hint = did_you_mean(config.protocol, known)
        raise HaltwrightError(f"unknown protocol `{config.protocol}`. {hint}")
    found: Protocol = importlib.import_module(f"{__name__}.{config.protocol}").PROTOCOL
    return found
