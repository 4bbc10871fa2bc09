import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("status")
@click.option(
    "--step", metavar="ID", help="Print this step's briefs, diffs, transcripts and verdicts."
)
@options.config
@options.name
@options.as_json
def command(step: str | None, config: str | None, name: str | None, as_json: bool) -> None:
    """Show where each campaign stands, and why."""
    from haltwright.api.find_project import find_project
    from haltwright.api.status import status
    from haltwright.report.summaries import status_lines

    repository, name = find_project("."), options.campaign_name(name, config)
    if step:
        from haltwright.report.step_details import step_details

        details = step_details(repository, name, step)
        record = [{"label": detail.label, "text": detail.text} for detail in details]
        lines = (f"=== {detail.label}\n{detail.text}\n" for detail in details)
        emit(as_json, {"step": step, "record": record}, lines)
    else:
        found = status(repository, name)
        data = {"campaigns": [campaign.model_dump(mode="json") for campaign in found]}
        emit(as_json, data, status_lines(found))
