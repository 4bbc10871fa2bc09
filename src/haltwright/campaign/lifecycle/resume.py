"""Resumes a campaign, whose branch may have moved in the meantime."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import count_tests
from haltwright.checks.meter import metrics
from haltwright.judge.judge import judge
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.state import State
from haltwright.ledger.step_history import calls_of
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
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


def adopt_commits(campaign: Campaign, tip: str) -> None:
    """Measure a person's commits and make them part of the campaign. They need no approval."""
    base = campaign.state.branch_head
    campaign.observer.on_activity("measuring your commits")
    findings = judge(campaign.meter, base, tip, thorough=True).findings
    commits = int(campaign.repository.git("rev-list", "--count", tip, f"^{base}"))
    waivers = tuple(Waiver(objection=finding, by="person") for finding in findings)
    land_external(campaign, tip, f"{count(commits, 'commit')} by a person", "person", waivers)


def land_external(
    campaign: Campaign, commit: str, title: str, by: str, waivers: tuple[Waiver, ...] = ()
) -> None:
    """Move the branch to a commit that no step made. That closes every open step."""
    after = metrics(campaign.meter.require_all(commit))
    for step in list(campaign.state.open_steps):
        campaign.record(GaveUp(step=step, reason="the branch moved under it"))
    counts = count_tests(campaign.meter, commit)
    landed = Landed(commit=commit, title=title, by=by, progress=True, metrics=after, **counts)
    campaign.record(landed.replace(waivers=waivers))


def ended_unanswered(state: State) -> bool:
    """Whether the run ended because an agent did not answer. It may work by now."""
    if not state.ended or state.ended.outcome in ("converged", "exhausted"):
        return False
    if any(isinstance(event, GaveUp) and event.unanswered for event in state.since(Resumed)):
        return True
    recent = state.since(StepOpened, Landed, Resumed)
    last_calls = {call.role: call for call in recent if isinstance(call, CallFinished)}
    # A step that ran beside others may have gone unanswered before the last of them landed.
    waiting = [call for step in state.open_steps.values() for call in calls_of(state, step)[-1:]]
    return any(call.unanswered for call in (*last_calls.values(), *waiting))
