"""Picks a campaign up again, whatever became of its branch in the meantime."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import uncollected
from haltwright.checks.meter import metrics
from haltwright.judge.judge import judge
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.steps import GaveUp, Landed
from haltwright.model.text import count
from haltwright.model.verdict import Waiver


def restore_branch(ledger: Ledger, state: State) -> str | None:
    """Put the branch where the ledger says. Returns its tip instead if a person added commits."""
    repository, places = ledger.places.repository, ledger.places
    actual, expected = repository.resolve(places.branch_ref), state.branch_head
    if actual == expected:
        return None
    # A crash can fall between the move of the ledger and that of the branch.
    ours = {state.started.base, *(landed.commit for landed in state.all(Landed))}
    if actual is None or actual in ours:
        ledger.move_branch(actual, expected)
        return None
    if not repository.is_ancestor(expected, actual):
        raise HaltwrightError(
            f"{places.branch} was rewritten, and no longer holds the campaign's head, "
            f"{expected[:12]}. Rename that branch to keep it, then run again."
        )
    return actual


def take_in(campaign: Campaign, tip: str) -> None:
    """Measure a person's commits and make them part of the campaign. They need no approval."""
    state, repository = campaign.state, campaign.repository
    campaign.observer.doing("measuring your commits")
    base = state.branch_head
    after = metrics(campaign.meter.require_all(tip))
    verdict = judge(campaign.meter, base, tip, thorough=True)
    commits = int(repository.git("rev-list", "--count", tip, f"^{base}"))
    for step in list(state.open_steps):
        campaign.record(GaveUp(step=step, reason="a person moved the branch"))
    campaign.record(
        Landed(
            commit=tip,
            title=f"{count(commits, 'commit')} by a person",
            by="person",
            progress=True,
            metrics=after,
            uncollected=uncollected(campaign, tip),
            waivers=tuple(Waiver(objection=each, by="person") for each in verdict.findings),
        )
    )
