"""Reads the loop's progress from the ledger, and says when and why it must stop."""

import itertools
import math
import shlex

from haltwright.agents.selection import agent_for
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import HALTWRIGHT
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.ledger.metrics import recorded_metrics
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.measurement import Measurement
from haltwright.model.metric_text import describe_metrics
from haltwright.model.text import count

_STEPS_PER_FINDING = 2  # one that clears it, and one of groundwork
# No person can sensibly allow what these rules reject.
_NEVER_ALLOWED = ("no-progress", "unmeasured", "test-failed", "check-failed", "criterion")


def met_at_base(campaign: Campaign) -> bool:
    return not campaign.unmet and not campaign.state.landings


def last_work_commit(campaign: Campaign) -> str:
    """The head, leaving out a commit that only records the learnings."""
    state = campaign.state
    work = (landed.commit for landed in reversed(state.landings) if landed.by != HALTWRIGHT)
    return next(work, state.head)


def groundwork_left(campaign: Campaign) -> bool:
    landings = [event for event in campaign.state.since(Resumed) if isinstance(event, Landed)]
    recent = list(itertools.takewhile(lambda landed: not landed.progress, reversed(landings)))
    return len(recent) < campaign.config.limits.groundwork


def reason_to_stop(campaign: Campaign) -> Ending | None:
    state, limits = campaign.state, campaign.config.limits
    if not agent_for(campaign.config, "solver"):
        reason = f"{_what_is_left(campaign)} No fixer can do more, and no agent is configured."
        return Ending("partial", reason)
    # A step that ran beside one that landed is not part of a stall.
    on_head = {opened.step for opened in state.all(StepOpened) if opened.base == state.head}
    stalled = [event for event in state.stalled if event.step in on_head]
    if len(stalled) >= limits.stall:
        return _stalled_ending(campaign, stalled)
    if steps_left(campaign) <= 0:
        most = _most_steps(campaign)
        used = f"`limits.iterations` ({most}) is used up. Raise it and run again to go on."
        return Ending("exhausted", f"{_what_is_left(campaign)} {used}")
    return None


def steps_left(campaign: Campaign) -> float:
    most = _most_steps(campaign)
    return math.inf if most is None else most - len(campaign.state.all(StepOpened))


def _most_steps(campaign: Campaign) -> int | None:
    """The limit on steps. Its default grows with the findings at the base."""
    limits, started = campaign.config.limits, campaign.state.started
    if limits.iterations or limits.max_iterations is None:
        return limits.max_iterations
    findings = 0
    for name in {aim.check for aim in campaign.config.criterion if not aim.holds(started.metrics)}:
        measured = campaign.meter.measure(started.base, name)
        findings += len(measured.all_findings) if isinstance(measured, Measurement) else 0
    return max(limits.max_iterations, _STEPS_PER_FINDING * findings)


def success_reason(campaign: Campaign) -> str:
    criterion = " and ".join(f"`{aim}`" for aim in campaign.config.criterion)
    if campaign.config.open_goal:
        done = "" if campaign.state.landings else "NOTHING WAS DONE. "
        holds = f" The criterion {criterion} holds." if criterion else ""
        return f"{done}Two passes of the scout over one tree found nothing to improve.{holds}"
    if met_at_base(campaign):
        return f"NOTHING WAS DONE: {criterion} already held at the base."
    return f"Measured again in a fresh checkout: {criterion}."


def _stalled_ending(campaign: Campaign, stalled: list[GaveUp]) -> Ending:
    """If one rule refused every attempt at a step, suggest allowing what it refused."""
    objections = [objection for event in stalled for objection in event.objections]
    refusals = [objection for objection in objections if objection.rule not in _NEVER_ALLOWED]
    wasted = f"{count(len(stalled), 'step')} in a row came to nothing"
    reason = f"{_what_is_left(campaign)} {wasted}; the last: {stalled[-1].reason}"
    if refusals:
        permissions = sorted({f"{refusal.rule}:{refusal.path or '**'}" for refusal in refusals})[:5]
        flags = " ".join(f"--allow {shlex.quote(permission)}" for permission in permissions)
        reason += f"\nDoes the goal need what was refused? If so: haltwright answer {flags}"
    needs_scope = any(refusal.rule == "out-of-scope" for refusal in refusals)
    return Ending("blocked" if needs_scope else "diverged", reason)


def _what_is_left(campaign: Campaign) -> str:
    metrics = describe_metrics(*recorded_metrics(campaign.state, campaign.state.head))
    if unmet := campaign.unmet:
        return " ".join(f"`{aim}` is not met: it is {metrics.get(aim.check)}." for aim in unmet)
    if objections := campaign.state.reopened:
        return f"The criterion is met, but: {objections[0]}"
    return "The scout still sees something to improve."
