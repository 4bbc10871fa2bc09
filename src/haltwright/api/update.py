"""`update`: merges a newer base into a campaign, and certifies it again."""

from haltwright.api.open_campaign import locked_campaign
from haltwright.api.run import publish_result, resume
from haltwright.campaign.lifecycle.update import newer_base
from haltwright.model.observer import Observer
from haltwright.model.summary import Summary
from haltwright.system.repository import Repository


def update_campaign(
    repository: Repository, name: str | None, onto: str | None, observer: Observer
) -> Summary:
    with locked_campaign(repository, name) as (ledger, state):
        resume(ledger, state, observer, base=newer_base(ledger.locations, state, onto, observer))
        return publish_result(ledger, state)
