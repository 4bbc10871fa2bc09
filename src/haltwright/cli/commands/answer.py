import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("answer")
@click.option("--approve", is_flag=True, help="Accept what the campaign asked about.")
@click.option("--revise", metavar="TEXT", default="", help="Send it back, saying what to change.")
@click.option("--note", metavar="TEXT", default="", help="Tell every later agent something.")
@click.option("--allow", metavar="[RULE:]PATH", multiple=True, help="Let a change there through.")
@options.config
@options.name
@options.as_json
def command(
    approve: bool,
    revise: str,
    note: str,
    allow: tuple[str, ...],
    config: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Answer a campaign that waits for a person. `run` then goes on."""
    from haltwright.api.answer import answer
    from haltwright.api.find_project import find_project
    from haltwright.model.events.campaign import Answered

    answered = Answered(approve=approve, revise=revise, note=note, allow=allow)
    name = answer(find_project("."), options.campaign_name(name, config), answered)
    emit(as_json, {"name": name}, [f"Recorded. Go on with:  haltwright run --name {name}"])
