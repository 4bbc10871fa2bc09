"""Sits out rate limits and outages, or goes round them."""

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


def pause(campaign: Campaign, agent: AgentConfig, fault: Fault, setbacks: int) -> None:
    """Rest an agent until its limit lifts, or for longer after each setback."""
    backoff = _BACKOFF_SECONDS[min(setbacks, len(_BACKOFF_SECONDS)) - 1]
    until = round(max(fault.reset or 0, time.time() + backoff), 3)
    with campaign.mutex:
        earlier = _pause_of(campaign, agent)
        if earlier and earlier.until >= until:
            return  # a parallel job has met the same limit
        event = campaign.record(Paused(agent=agent.label, until=until, reason=fault.message))
    is_long = (fault.reset or 0) - time.time() > _LONG_SECONDS
    if (is_long or setbacks == len(_BACKOFF_SECONDS)) and available(campaign, agent) is None:
        notify(campaign, "waiting", event.headline())


def available(campaign: Campaign, agent: AgentConfig) -> AgentConfig | None:
    """The agent, or the fallback while the agent rests."""
    return next((each for each in _choices(campaign, agent) if not _pause_of(campaign, each)), None)


def await_agent(campaign: Campaign, agent: AgentConfig) -> AgentConfig:
    """Sleep until the agent or the fallback may be called."""
    while not (ready := available(campaign, agent)):
        pauses = filter(None, (_pause_of(campaign, each) for each in _choices(campaign, agent)))
        if first := min(pauses, key=lambda paused: paused.until, default=None):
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


def _pause_of(campaign: Campaign, agent: AgentConfig) -> Paused | None:
    """The pause in force. It outlasts a restart, but not a change of agents or keys."""
    amendments = campaign.state.all(Amended)
    changed = max(
        (e.at for e in amendments if any(k.startswith("agents") for k in e.keys)), default=0
    )
    mine = [e for e in campaign.state.all(Paused) if e.agent == agent.label and e.at >= changed]
    latest = max(mine, key=lambda paused: paused.until, default=None)
    return latest if latest and latest.until > time.time() else None
