"""Limits on money and time, checked before either is spent."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Halt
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
    limit, spent = campaign.config.limits.usd, campaign.state.known_usd
    if limit is not None and round(spent, 6) >= limit:
        raise Halt(
            "exhausted",
            f"${spent:.2f} is spent, and `limits.usd` is {limit:g}. Raise it to go on.",
        )
