"""Says what certifying is doing, and how long that will take."""

from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.checks.meter import RunKind
from haltwright.model.text import duration

_QUIET_SECONDS = 5  # a shorter wait is not worth a line for each run
_DOING = {
    "whole": "measuring `{}` in a fresh checkout",
    "part": "running some tests of `{}` again",
    "replay": "replaying `{}` in another order",
    "trace": "running `{}` at the base, to see which changed functions its tests call",
    "verify": "running the plan's `{}`",
}


def announce_certifying(campaign: Campaign, *, replay: bool) -> list[budget.Run]:
    """Say what is about to run, and return that."""
    runs = budget.certifying_runs(campaign, replay=replay)
    what = "measuring again in a fresh checkout"
    if any(run.kind == "replay" for run in runs):
        what += ", and replaying the tests"
    campaign.observer.on_activity(what)
    campaign.observer.on_message(f"certifying: {what}; about {duration(budget.seconds_of(runs))}")
    return runs


@contextmanager
def show_runs(campaign: Campaign, expected: list[budget.Run]) -> Iterator[None]:
    """Show each run as it begins, with the time that the expected runs still need."""
    left, is_long = list(expected), budget.seconds_of(expected) >= _QUIET_SECONDS

    def show(kind: RunKind, name: str) -> None:
        text = f"certifying: {_DOING[kind].format(name)}"
        if run := next((run for run in left if (run.kind, run.name) == (kind, name)), None):
            text += f"; about {duration(budget.seconds_of(left))} left"
            left.remove(run)
        elif kind == "whole":
            text = f"certifying: measuring `{name}` once more, to compare results"
        campaign.observer.on_activity(text)
        if is_long and not (run and run.seconds < 1):
            campaign.observer.on_message(text)

    earlier, campaign.meter.on_run = campaign.meter.on_run, show
    try:
        yield
    finally:
        campaign.meter.on_run = earlier
