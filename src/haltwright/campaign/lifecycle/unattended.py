"""Prepares a run for being left alone: early warnings, no sleep, and a notification at the end."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.agents.selection import weak_reviewer_warnings
from haltwright.campaign import notifications
from haltwright.campaign.campaign import Campaign
from haltwright.model.config import Config
from haltwright.system.prevent_sleep import prevent_sleep
from haltwright.system.secrets import FORGE_TOKENS, redact


@contextmanager
def unattended(campaign: Campaign) -> Iterator[None]:
    """Warn of problems now, keep the machine awake, and notify when the run ends."""
    config = campaign.config
    for warning in [
        *weak_reviewer_warnings(config),
        *map(notifications.target_problem, config.notify),
    ]:
        if warning:
            campaign.observer.on_message(f"warning: {warning}")
    with prevent_sleep():
        try:
            yield
        except Exception as error:
            notifications.notify(campaign, "failed", str(error))
            raise
        if ended := campaign.state.ended:
            notifications.notify(campaign, ended.outcome, ended.reason)


def secret_warnings(config: Config) -> Iterator[str]:
    """Name the secrets that agents could read, or that the ledger would store."""
    tokens = [name for name in FORGE_TOKENS if os.environ.get(name)]
    if exposed := [name for name in tokens if name not in config.withhold_env]:
        listing = json.dumps([*config.withhold_env, *exposed])
        yield (
            f"agents and checks can read {', '.join(exposed)}. To prevent that, set "
            f"`withhold_env = {listing}`."
        )
    for key, value in config.as_written().items():
        text = json.dumps(value, ensure_ascii=False)
        if redact(text) != text:
            yield (
                f"`{key}` in the config seems to hold a secret, and the ledger and the certificate "
                "store it as written. Put it in a variable, and start the campaign afresh."
            )
