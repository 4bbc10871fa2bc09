"""Limits on money, tokens and time, checked before each is spent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.campaign.agent_calls import reserves
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.model.config.agents import AgentConfig
from haltwright.model.config.limits import Limits
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import Amended
from haltwright.model.text import duration
from haltwright.system.secrets import redact

_POLL_SECONDS = 0.1


def judging_seconds(campaign: Campaign) -> float:
    return sum(campaign.state.started.seconds.values())


def certifying_seconds(campaign: Campaign) -> float:
    seconds = campaign.state.started.seconds
    tests = sum(seconds[name] for name in seconds if campaign.meter.runs_tests(name))
    return judging_seconds(campaign) + campaign.config.replays * tests


def seconds_left(campaign: Campaign) -> float:
    """The time left for work, once enough is put by to judge that work and to certify."""
    hours = campaign.config.limits.hours
    if hours is None:
        return float("inf")
    reserve = judging_seconds(campaign) + certifying_seconds(campaign)
    return hours * 3600 - campaign.elapsed - reserve


def require_time(campaign: Campaign) -> None:
    campaign.stop_if_requested()
    if seconds_left(campaign) <= 0:
        raise Halt(
            "exhausted",
            f"`limits.hours` ({campaign.config.limits.hours:g}) leaves no time for another step "
            f"after {duration(campaign.elapsed)}. Raise it and run again to go on.",
        )


def require_money(campaign: Campaign) -> None:
    """Halt if the finished calls have reached the limit on dollars or on tokens."""
    limits, spent = campaign.config.limits, campaign.state.known_usd
    tokens = campaign.state.tokens
    if limits.usd is not None and round(spent, 6) >= limits.usd:
        reason = f"${spent:.2f} is spent, and `limits.usd` is {limits.usd:g}. Raise it to go on."
    elif limits.tokens is not None and tokens >= limits.tokens:
        reason = (
            f"{tokens} tokens are used, and `limits.tokens` is {limits.tokens}. Raise it to go on."
        )
    elif _only_dollars_limit(limits) and (unpriced := _unpriced(campaign)):
        reason = (
            f"The price of the {unpriced.role}'s model is unknown, so `limits.usd` cannot hold. "
            "Name a `model` that has a price, or set `limits.tokens`, `hours` or `iterations`."
        )
    else:
        return
    raise Halt("exhausted", reason)


@contextmanager
def reservation(campaign: Campaign, role: str, agent: AgentConfig) -> Iterator[None]:
    """Wait until the limits have room for a call, and hold it. Record the call before leaving."""
    kind = reserves.kind_of_call(role, agent.label)
    while not _reserve(campaign, kind):
        time.sleep(_POLL_SECONDS)
    try:
        with campaign.observer.admit_call(agent.label, kind):
            require_money(campaign)  # a fleet may have kept it waiting
            require_time(campaign)
            yield
    finally:
        with campaign.mutex:
            campaign.calls_under_way.remove(kind)
    _warn_of_unreported_use(campaign, agent)


def _reserve(campaign: Campaign, kind: str) -> bool:
    with campaign.mutex:
        require_money(campaign)
        require_time(campaign)
        if campaign.calls_under_way and not _has_room(campaign):
            return False
        campaign.calls_under_way.append(kind)
        return True


def _has_room(campaign: Campaign) -> bool:
    limits, state, under_way = campaign.config.limits, campaign.state, campaign.calls_under_way
    usd: reserves.Reserves = {}
    tokens: reserves.Reserves = {}
    for call in state.all(CallFinished):
        usd = reserves.updated(usd, call, call.usd or 0)
        tokens = reserves.updated(tokens, call, call.tokens)
    has_dollars = reserves.has_room(limits.usd, state.known_usd, under_way, usd)
    return has_dollars and reserves.has_room(limits.tokens, state.tokens, under_way, tokens)


def _warn_of_unreported_use(campaign: Campaign, agent: AgentConfig) -> None:
    limits, name = campaign.config.limits, redact(agent.label)
    calls = [call for call in campaign.state.all(CallFinished) if call.agent == agent.label]
    if limits.usd is not None and any(call.usd is None for call in calls):
        campaign.warn_once(
            f"the cost of a call of `{name}` is unknown, so `limits.usd` cannot hold for that "
            "agent. `limits.hours` and `limits.iterations` do."
        )
    if limits.tokens is not None and not agent.use:
        campaign.warn_once(
            f"`{name}` reports no tokens, so `limits.tokens` cannot hold for that agent."
        )


def _only_dollars_limit(limits: Limits) -> bool:
    others = (limits.tokens, limits.hours, limits.iterations)
    return limits.usd is not None and others == (None, None, None)


def _unpriced(campaign: Campaign) -> CallFinished | None:
    """A whole call of the present agents whose tokens are known, and whose price is not."""
    calls = [event for event in campaign.state.since(Amended) if isinstance(event, CallFinished)]
    return next((c for c in calls if c.tokens and c.usd is None and not c.failure), None)
