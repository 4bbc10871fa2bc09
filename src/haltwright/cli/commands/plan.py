from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from haltwright.cli import options
from haltwright.cli.output import emit
from haltwright.model.text import count, one_line

if TYPE_CHECKING:
    from haltwright.api.plan import Overview


@click.command("plan")
@click.argument("plan")
@click.option("--draft", is_flag=True, help="Have a planner write PLAN from the goal.")
@options.goal
@click.option("--agent", metavar="AGENT", help="The agent that drafts, as for `run`.")
@options.config
@options.settings
@options.as_json
def command(
    plan: str,
    draft: bool,
    goal: str | None,
    agent: str | None,
    config: str | None,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Show a plan's tasks, their order, and which of them the judge will refuse."""
    from haltwright.api.plan import is_roadmap, judge_warnings, overview

    if draft:
        _draft(plan, config, options.flag_settings(agent, {"goal": goal}) | settings)
    found = overview(plan, phases=is_roadmap(config, settings))
    warnings = [*found.plan.warnings, *judge_warnings(found.plan, plan, config, settings)]
    keys = {"id", "title", "done", "depends", "files"}
    data = {
        "tasks": [task.model_dump(mode="json", include=keys) for task in found.plan.tasks],
        "width": found.width,
        "warnings": warnings,
    }
    emit(as_json, data, _lines(found, warnings))


def _draft(plan: str, config: str | None, settings: dict[str, Any]) -> None:
    from haltwright.api.find_project import find_project
    from haltwright.api.plan.draft import draft_plan
    from haltwright.api.run_request import RunRequest
    from haltwright.report.progress import progress

    with progress() as observer:
        draft_plan(RunRequest.read(find_project("."), config, None, settings), plan, observer)


def _lines(overview: "Overview", warnings: list[str]) -> Iterator[str]:
    tasks = overview.plan.tasks
    width = max(len(task.id) for task in tasks)
    for task in tasks:
        needs = f"  (needs {', '.join(task.depends)})" if task.depends else ""
        yield f"[{'x' if task.done else ' '}] {task.id:<{width}}  {one_line(task.title, 80)}{needs}"
    yield f"\nOrder: {' -> '.join(' | '.join(wave) for wave in overview.waves)}"
    done = sum(task.done for task in tasks)
    yield f"{count(len(tasks), 'task')}, {done} done; width {overview.width}"
    yield from (f"warning: {one_line(warning, 400)}" for warning in warnings)
