from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("plan")
@click.argument("plan")
@options.config
@options.settings
@options.as_json
def command(plan: str, config: str | None, settings: dict[str, Any], as_json: bool) -> None:
    """Show a plan's tasks, their order and how many can run at once."""
    from haltwright.api.planning import is_roadmap, overview
    from haltwright.report.plans import plan_lines

    found = overview(plan, phases=is_roadmap(config, settings))
    keys = {"id", "title", "done", "depends", "files"}
    data = {
        "tasks": [task.model_dump(mode="json", include=keys) for task in found.plan.tasks],
        "width": found.width,
        "warnings": found.plan.warnings,
    }
    emit(as_json, data, plan_lines(found))
