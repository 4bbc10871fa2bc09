"""Limits on money, tokens and time, checked before each is spent."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Halt
from haltwright.model.config.limits import Limits
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import Amended
from haltwright.model.text import duration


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
    campaign.checkpoint()
    if seconds_left(campaign) <= 0:
        raise Halt(
            "exhausted",
            f"`limits.hours` ({campaign.config.limits.hours:g}) leaves no time for another step "
            f"after {duration(campaign.elapsed)}. Raise it and run again to go on.",
        )


def require_money(campaign: Campaign) -> None:
    """Tokens are money too. Calls that are under way may still carry the total past a limit."""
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


def _only_dollars_limit(limits: Limits) -> bool:
    others = (limits.tokens, limits.hours, limits.iterations)
    return limits.usd is not None and others == (None, None, None)


def _unpriced(campaign: Campaign) -> CallFinished | None:
    """A whole call of the present agents whose tokens are known, and whose price is not."""
    calls = [event for event in campaign.state.since(Amended) if isinstance(event, CallFinished)]
    return next((c for c in calls if c.tokens and c.usd is None and not c.failure), None)
