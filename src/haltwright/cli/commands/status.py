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
    from haltwright.report.summaries import statuses

    repository, name = find_project("."), options.campaign_name(name, config)
    if step:
        from haltwright.report.step_details import step_on_record

        shown = step_on_record(repository, name, step)
        record = [{"label": each.label, "text": each.text} for each in shown]
        lines = (f"=== {each.label}\n{each.text}\n" for each in shown)
        emit(as_json, {"step": step, "record": record}, lines)
    else:
        found = status(repository, name)
        data = {"campaigns": [each.model_dump(mode="json") for each in found]}
        emit(as_json, data, statuses(found))
