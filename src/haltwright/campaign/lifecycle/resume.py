"""Picks a campaign up again, whatever became of its branch in the meantime."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import count_tests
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
    repository, locations = ledger.locations.repository, ledger.locations
    actual, expected = repository.resolve(locations.branch_ref), state.branch_head
    if actual == expected:
        return None
    # A crash can fall between the move of the ledger and that of the branch.
    ours = {state.started.base, *(landed.commit for landed in state.all(Landed))}
    if actual is None or actual in ours:
        ledger.move_branch(actual, expected)
        return None
    if not repository.is_ancestor(expected, actual):
        raise HaltwrightError(
            f"{locations.branch} was rewritten, and no longer holds the campaign's head, "
            f"{expected[:12]}. Rename that branch to keep it, then run again."
        )
    return actual


def take_in(campaign: Campaign, tip: str) -> None:
    """Measure a person's commits and make them part of the campaign. They need no approval."""
    base = campaign.state.branch_head
    campaign.observer.on_activity("measuring your commits")
    findings = judge(campaign.meter, base, tip, thorough=True).findings
    commits = int(campaign.repository.git("rev-list", "--count", tip, f"^{base}"))
    waivers = tuple(Waiver(objection=each, by="person") for each in findings)
    land_unjudged(campaign, tip, f"{count(commits, 'commit')} by a person", "person", waivers)


def land_unjudged(
    campaign: Campaign, commit: str, title: str, by: str, waivers: tuple[Waiver, ...] = ()
) -> None:
    """Move the branch to work from outside the campaign, which outdates every open step."""
    after = metrics(campaign.meter.require_all(commit))
    for step in list(campaign.state.open_steps):
        campaign.record(GaveUp(step=step, reason="the branch moved under it"))
    campaign.record(
        Landed(
            commit=commit,
            title=title,
            by=by,
            progress=True,
            metrics=after,
            waivers=waivers,
            **count_tests(campaign.meter, commit),
        )
    )
