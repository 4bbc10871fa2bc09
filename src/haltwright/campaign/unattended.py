"""What a run does because nobody is watching it."""

from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.agents.casting import doubts
from haltwright.campaign import notifying
from haltwright.campaign.campaign import Campaign
from haltwright.system.wakefulness import staying_awake


@contextmanager
def unattended(campaign: Campaign) -> Iterator[None]:
    """Warn while the user is still there, keep the machine awake, and say how it ended."""
    config = campaign.config
    for warning in filter(None, [*doubts(config), *map(notifying.obstacle, config.notify)]):
        campaign.observer.line(f"warning: {warning}")
    with staying_awake():
        try:
            yield
        except Exception as error:
            notifying.notify(campaign, "failed", str(error))
            raise
        if ended := campaign.state.ended:
            notifying.notify(campaign, ended.outcome, ended.reason)
