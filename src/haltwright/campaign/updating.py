"""Brings a campaign up to date with a base that has moved."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import uncollected
from haltwright.campaign.resuming import land_unjudged
from haltwright.checks.meter import metrics
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Rebased
from haltwright.model.text import some
from haltwright.system.merging import merge_trees
from haltwright.system.repository import Repository


def newer_base(repository: Repository, state: State, onto: str | None) -> str | None:
    """The commit to bring the campaign up to, or None if that is its base already."""
    name = onto or state.started.base_branch
    if not name:
        raise HaltwrightError("the campaign began on no branch, so name the new base with `--onto`")
    base = repository.require(name)
    return None if repository.is_ancestor(base, state.started.base) else base


def update(campaign: Campaign, base: str) -> None:
    """Merge the new base in. Whether the merge is sound is for the next certificate to find."""
    repository, head = campaign.repository, campaign.state.head
    campaign.observer.doing("measuring the new base")
    before = metrics(campaign.meter.require_all(base))
    if not repository.is_ancestor(base, head):
        merge = merge_trees(repository, head, base)
        if merge.conflicts:
            raise HaltwrightError(
                f"the new base conflicts with the campaign in {some(merge.conflicts)}. Merge it "
                f"into {campaign.places.branch} yourself, switch away from that, and update again."
            )
        title = f"Merge the new base, {base[:7]}"
        land_unjudged(campaign, repository.commit(merge.tree, [head, base], title), title, "update")
    campaign.record(Rebased(base=base, metrics=before, uncollected=uncollected(campaign, base)))
