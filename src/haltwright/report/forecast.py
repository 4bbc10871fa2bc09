"""A dry run's forecast, as text."""

from collections.abc import Iterator

from haltwright.model.forecast import Cost, Forecast
from haltwright.model.metric_text import describe_metric
from haltwright.model.text import count, duration, one_line

_MOST_SET_ASIDE = 5


def forecast_lines(forecast: Forecast) -> Iterator[str]:
    subject = "what is left" if forecast.resumes else "a new campaign"
    yield f"{forecast.name}: a forecast of {subject}, from {forecast.head[:7]}. Nothing is kept."
    fixers, width = forecast.fixers, max(map(len, forecast.metrics), default=0)
    for name, now in forecast.metrics.items():
        after = fixers.after.get(name, now)
        shown = describe_metric(now, forecast.tests.get(name))
        yield f"  {name:<{width}}  {shown}" + (f" -> {after} after fixers" if after != now else "")
    if fixers.commits or fixers.set_aside:
        aside = count(len(fixers.set_aside), "edit")
        yield f"Fixers would make {count(fixers.commits, 'commit')}, and set aside {aside}."
    for fix in fixers.set_aside[:_MOST_SET_ASIDE]:
        yield f"  {fix.path}: {one_line(fix.reason, 150)}"
    yield ""
    if forecast.with_codemod:
        yield from _cost_lines("With a codemod", forecast.with_codemod)
    if forecast.seconds or forecast.steps:
        yield from _cost_lines("With no codemod" if forecast.with_codemod else "In all", forecast)
    yield from forecast.notes
    if forecast.unknown:
        yield from ("", "It cannot know:", *(f"  {text}" for text in forecast.unknown))


def _cost_lines(label: str, cost: Cost) -> Iterator[str]:
    yield (
        f"{label}: {count(cost.steps, 'step')}, {count(cost.calls, 'call')}, "
        f"{count(cost.test_runs, 'test run')}, about {duration(cost.seconds)}"
        + (" and the agents' time." if cost.calls else ".")
    )
    if cost.calls:
        yield "  " + ", ".join(f"{role} {calls}" for role, calls in cost.calls_by_role.items())
