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
    from haltwright.api.housekeeping import status, step_on_record
    from haltwright.api.project import locate
    from haltwright.report.summaries import standing

    repository, name = locate("."), options.campaign_name(name, config)
    if step:
        shown = step_on_record(repository, name, step)
        record = [{"label": each.label, "text": each.text} for each in shown]
        emit(
            as_json, {"step": step, "record": record}, (f"=== {e.label}\n{e.text}\n" for e in shown)
        )
        return
    found = status(repository, name)
    texts = [
        "\n".join([*standing(summary), *(f"  now: {job}" for job in jobs)])
        for summary, jobs in found
    ]
    data = {
        "campaigns": [summary.model_dump(mode="json") | {"jobs": jobs} for summary, jobs in found]
    }
    emit(
        as_json, data, ["\n\n".join(texts) or "No campaign here yet. `haltwright run` starts one."]
    )
