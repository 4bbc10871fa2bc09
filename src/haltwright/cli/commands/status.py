import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("status")
@options.config
@options.name
@options.as_json
def command(config: str | None, name: str | None, as_json: bool) -> None:
    """Show where each campaign stands, and why."""
    from haltwright.api.housekeeping import status
    from haltwright.api.project import locate
    from haltwright.report.summaries import standing

    found = status(locate("."), options.campaign_name(name, config))
    text = "\n\n".join("\n".join(standing(summary)) for summary in found)
    data = {"campaigns": [summary.model_dump(mode="json") for summary in found]}
    emit(as_json, data, [text or "No campaign here yet. `haltwright run` starts one."])
