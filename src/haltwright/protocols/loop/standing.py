"""Where the loop stands, as read from the ledger."""

import itertools

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending
from haltwright.model.events.campaign import Reopened, Resumed
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.text import count
from haltwright.model.verdict import Objection


def held_from_the_start(campaign: Campaign) -> bool:
    return campaign.criterion_met and campaign.state.head == campaign.state.started.base


def reopened(campaign: Campaign) -> list[Objection]:
    """What a closing test found on the branch as it is now."""
    events = [e for e in campaign.state.since(Landed) if isinstance(e, Reopened)]
    return list(events[-1].objections) if events else []


def groundwork_left(campaign: Campaign) -> bool:
    landings = [e for e in campaign.state.since(Resumed) if isinstance(e, Landed)]
    recent = list(itertools.takewhile(lambda landed: not landed.progress, reversed(landings)))
    return len(recent) < campaign.config.limits.groundwork


def reason_to_stop(campaign: Campaign) -> Ending | None:
    state, limits = campaign.state, campaign.config.limits
    if not campaign.config.agent("solver"):
        return Ending(
            "partial", f"{_left(campaign)} No fixer can do more, and no agent is configured."
        )
    if state.open_steps:
        return None
    stalled = [e for e in state.since(Landed, Resumed) if isinstance(e, GaveUp)]
    if len(stalled) >= limits.stall:
        gave_up = f"{count(len(stalled), 'step')} in a row came to nothing"
        return Ending("diverged", f"{_left(campaign)} {gave_up}; the last: {stalled[-1].reason}")
    most = limits.most_iterations
    if most is not None and len(state.all(StepOpened)) >= most:
        used = f"`limits.iterations` ({most}) is used up. Raise it and run again to go on."
        return Ending("exhausted", f"{_left(campaign)} {used}")
    return None


def success(campaign: Campaign) -> str:
    criterion = " and ".join(f"`{aim}`" for aim in campaign.config.criterion)
    if held_from_the_start(campaign):
        return f"NOTHING WAS DONE: {criterion} already held at the base."
    return f"The criterion {criterion} holds, measured again in a fresh checkout."


def _left(campaign: Campaign) -> str:
    metrics = campaign.state.metrics
    unmet = [aim for aim in campaign.config.criterion if not aim.holds(metrics)]
    if not unmet:
        return f"The criterion is met, but: {reopened(campaign)[0]}"
    return " ".join(f"`{aim}` is not met: it is {metrics.get(aim.check)}." for aim in unmet)
