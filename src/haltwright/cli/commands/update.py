import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit


@click.command("update")
@click.option("--onto", metavar="REV", help="The new base.  [default: the branch that it began on]")
@options.config
@options.name
@options.as_json
def command(onto: str | None, config: str | None, name: str | None, as_json: bool) -> Exit:
    """Merge a base that has moved, and certify again."""
    from haltwright.api.find_project import find_project
    from haltwright.api.update import update_campaign
    from haltwright.report.progress import progress
    from haltwright.report.summaries import closing_lines

    with progress() as observer:
        summary = update_campaign(
            find_project("."), options.campaign_name(name, config), onto, observer
        )
    emit(as_json, summary.model_dump(mode="json"), ["", *closing_lines(summary)])
    return Exit.of(summary.outcome)
