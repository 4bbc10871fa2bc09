from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("plan")
@click.argument("plan")
@click.option("--draft", is_flag=True, help="Have a planner write PLAN from the goal.")
@click.option("--goal", metavar="TEXT", help="What the refactoring is for.")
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
    """Show a plan's tasks, their order and how many can run at once."""
    from haltwright.api.plan import is_roadmap, overview
    from haltwright.report.plans import plan_lines

    if draft:
        _draft(plan, config, ({"goal": goal} if goal else {}) | settings, agent)
    found = overview(plan, phases=is_roadmap(config, settings))
    keys = {"id", "title", "done", "depends", "files"}
    data = {
        "tasks": [task.model_dump(mode="json", include=keys) for task in found.plan.tasks],
        "width": found.width,
        "warnings": found.plan.warnings,
    }
    emit(as_json, data, plan_lines(found))


def _draft(plan: str, config: str | None, settings: dict[str, Any], agent: str | None) -> None:
    from haltwright.api.plan import draft_plan
    from haltwright.api.project import locate
    from haltwright.api.request import Request
    from haltwright.model.config.agents import agent_table
    from haltwright.report.progress import progress

    builder = {"agents.builder": agent_table(agent)} if agent else {}
    with progress() as observer:
        draft_plan(Request.read(locate("."), config, None, builder | settings), plan, observer)
