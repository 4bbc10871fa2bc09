"""Unticks the tasks whose `Verify` command fails by now, since later work undid them."""

from collections.abc import Collection, Iterable, Mapping

from haltwright import plans
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.merging import commit_own
from haltwright.campaign.proofs import failed_verifications
from haltwright.model.plan import Task


def undone_tasks(campaign: Campaign, done: Iterable[Task]) -> dict[str, str]:
    """The tasks among these that are no longer done at the branch's head, each with the reason."""
    checked = [task for task in done if task.verify]
    if not checked:
        return {}
    campaign.checkpoint()
    campaign.observer.doing("running the plan's `Verify` commands on the final head")
    failed = failed_verifications(campaign.meter, campaign.state.head, checked)
    return {
        task.id: f"it was done, but `{task.verify}` fails on the final head"
        for task in checked
        if task.id in failed
    }


def retick(
    campaign: Campaign, plan: str, *, undone: Mapping[str, str], repaired: Collection[str] = ()
) -> None:
    """Commit the plan with the undone tasks unticked, and those that hold once more ticked."""
    before = campaign.repository.tree(campaign.state.head).read(plan) or b""
    phases = campaign.config.protocol == "phases"
    after = plans.marked(before, plan, done=repaired, undone=undone, phases=phases)
    commit_own(campaign, {plan: after}, "Bring the plan's ticks in line with its `Verify` commands")
