from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit
from haltwright.model.config_file import external_agent_tools


@click.command("run")
@click.argument("plan", required=False)
@click.option("--from", "from", metavar="ID", help="Skip the plan's tasks before this one.")
@click.option(
    "--mode",
    type=click.Choice(["gated", "autonomous", "tracks"]),
    help="Run the plan as phases, with this scope gate.",
)
@options.goal
@options.until
@click.option(
    "--agent",
    metavar="AGENT",
    help=f"{', '.join(external_agent_tools())}, TOOL:MODEL, api:MODEL, or a command.",
)
@click.option("--recipe", metavar="NAME|FILE", help="A built-in config, such as esm, or your own.")
@options.draft
@options.yes
@options.config
@options.name
@options.settings
@options.as_json
def command(
    plan: str | None,
    agent: str | None,
    recipe: str | None,
    draft: bool,
    yes: bool,
    config: str | None,
    settings: dict[str, Any],
    as_json: bool,
    **keys: Any,
) -> Exit:
    """Start a campaign, or resume it. PLAN is a plan, or a Phase Handoff that names one."""
    from haltwright.api.find_project import find_project
    from haltwright.api.run import run_campaign, with_plan
    from haltwright.api.run_request import RunRequest
    from haltwright.report.progress import progress
    from haltwright.report.summaries import closing_lines

    if draft and recipe:
        raise click.UsageError("give `--draft` or `--recipe`, not both")
    repository, given = find_project("."), options.flag_settings(agent, keys) | settings
    with progress() as observer:
        if draft:
            from haltwright.api.init.draft import draft_unless_drafted

            bare = RunRequest(repository, "", None, None, given)
            given = dict(with_plan(bare, plan).settings) if plan else given
            draft_unless_drafted(repository, config, given, observer, yes=yes)
        request = RunRequest.read(repository, config, recipe, given)
        if plan and not draft:
            request = with_plan(request, plan)
        summary = run_campaign(request, observer)
    emit(as_json, summary.model_dump(mode="json"), ["", *closing_lines(summary)])
    return Exit.of(summary.outcome)
