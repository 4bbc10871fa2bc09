"""Waits for rate limits and outages to pass, or uses the fallback agent meanwhile."""

import time

from haltwright.agents.base import Fault
from haltwright.agents.selection import agent_for
from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.notifications import notify
from haltwright.model.config.agents import AgentConfig
from haltwright.model.events.calls import Paused
from haltwright.model.events.campaign import Amended

_BACKOFF_SECONDS = (2, 10, 30, 120, 300, 900)
_LONG_SECONDS = 900  # worth telling a person about
_POLL_SECONDS = 0.2


def pause(campaign: Campaign, agent: AgentConfig, fault: Fault, faults: int) -> None:
    """Pause an agent until its limit lifts, or for longer after each fault."""
    backoff = _BACKOFF_SECONDS[min(faults, len(_BACKOFF_SECONDS)) - 1]
    until = round(max(fault.reset or 0, time.time() + backoff), 3)
    with campaign.mutex:
        earlier = _current_pause(campaign, agent)
        if earlier and earlier.until >= until:
            return  # a parallel job has met the same limit
        event = campaign.record(Paused(agent=agent.label, until=until, reason=fault.message))
    is_long = (fault.reset or 0) - time.time() > _LONG_SECONDS
    if (is_long or faults == len(_BACKOFF_SECONDS)) and _available(campaign, agent) is None:
        notify(campaign, "waiting", event.headline())


def _available(campaign: Campaign, agent: AgentConfig) -> AgentConfig | None:
    """The agent, or the fallback while the agent is paused."""
    choices = _choices(campaign, agent)
    return next((choice for choice in choices if not _current_pause(campaign, choice)), None)


def await_agent(campaign: Campaign, agent: AgentConfig) -> AgentConfig:
    """Sleep until the agent or the fallback may be called."""
    while not (ready := _available(campaign, agent)):
        pauses = [_current_pause(campaign, choice) for choice in _choices(campaign, agent)]
        if first := min(filter(None, pauses), key=lambda paused: paused.until, default=None):
            _sleep(campaign, first)
    return ready


def _sleep(campaign: Campaign, paused: Paused) -> None:
    if paused.until - time.time() > budget.seconds_left(campaign):
        reason = f"`limits.hours` would run out while {paused.headline()}"
        raise Halt("exhausted", f"{reason.rstrip('.')}. Raise it and run again to go on.")
    campaign.observer.on_activity(paused.headline())
    # By the wall clock, since a limit lifts while a laptop sleeps too.
    while time.time() < paused.until:
        campaign.stop_if_requested()
        time.sleep(_POLL_SECONDS)


def _choices(campaign: Campaign, agent: AgentConfig) -> list[AgentConfig]:
    fallback = (
        agent_for(campaign.config, "fallback") if "fallback" in campaign.config.agents else None
    )
    return [agent, fallback] if fallback else [agent]


def _current_pause(campaign: Campaign, agent: AgentConfig) -> Paused | None:
    """The pause in force. It outlasts a restart, but not a change of agents or keys."""
    latest = None
    for event in campaign.state.among(Amended, Paused):
        if isinstance(event, Amended) and any(key.startswith("agents") for key in event.keys):
            latest = None
        elif isinstance(event, Paused) and event.agent == agent.label:
            latest = latest if latest and latest.until >= event.until else event
    return latest if latest and latest.until > time.time() else None
