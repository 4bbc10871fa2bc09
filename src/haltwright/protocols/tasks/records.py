"""Writes the records of a task list: progress lines, the log, test lists and handoffs."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.ledger.task_history import task_histories
from haltwright.ledger.task_status import step_task_ids, task_statuses
from haltwright.model.config.protocols import REVIEWERS
from haltwright.model.events.steps import StepOpened
from haltwright.model.events.tasks import PlanRead
from haltwright.model.measurement import Measurement
from haltwright.model.text import one_line
from haltwright.plans.openspec import change_of
from haltwright.plans.schedule import Unit
from haltwright.system import files

_LAYOUTS = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("layouts")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: one_line(str(value), 2000),  # so that no agent's words forge a line
)


def announce_start(campaign: Campaign, unit: Unit) -> None:
    total = len(task_statuses(campaign.state))
    for task in unit.tasks:
        text = _LAYOUTS.get_template("start.txt").render(task=task, total=total)
        campaign.observer.on_message(text)


def announce_end(campaign: Campaign, step: StepOpened) -> None:
    with campaign.mutex:
        context = _template_context(campaign)
        for name in step_task_ids(step):
            campaign.observer.on_message(_render("end.txt", context, name=name))
        log = _render("refactor-log.md", context)
        files.write_atomic(campaign.locations.folder / "refactor-log.md", log)


def records(campaign: Campaign, ending: Ending) -> dict[str, str]:
    context, state = _template_context(campaign), campaign.state
    return {
        "refactor-log.md": _render("refactor-log.md", context),
        "agent-handoffs.md": _render("agent-handoffs.md", context),
        "phase-handoff.md": _render("phase-handoff.md", context, ending=ending),
        "baseline-tests.txt": "".join(_test_list(campaign, state.started.base)),
        "final-tests.txt": "".join(_test_list(campaign, state.head)),
    }


def publish_records(campaign: Campaign, ending: Ending) -> None:
    for name, text in records(campaign, ending).items():
        files.write_atomic(campaign.locations.folder / name, text)


def _render(layout: str, context: dict[str, Any], **more: Any) -> str:
    return _LAYOUTS.get_template(layout).render(context | more).strip() + "\n"


def _template_context(campaign: Campaign) -> dict[str, Any]:
    statuses, read = task_statuses(campaign.state), campaign.state.last(PlanRead)
    assert read
    return {
        "config": campaign.config,
        "reviewers": REVIEWERS,
        "locations": campaign.locations,
        "plan": read.path,
        "change": change_of(read.path),
        "board": statuses,
        "totals": Counter(task.status for task in statuses.values()),
        "histories": task_histories(campaign.state),
    }


def _test_list(campaign: Campaign, commit: str) -> Iterator[str]:
    for name in filter(campaign.meter.runs_tests, campaign.meter.names):
        result = campaign.meter.measure(commit, name)
        if isinstance(result, Measurement):
            yield f"# {name}: {result}\n"
            yield from sorted(f"{one_line(case.id, 999)} {case.outcome}\n" for case in result.cases)
        else:
            yield f"# {name}: not measured: {one_line(result.reason)}\n"
