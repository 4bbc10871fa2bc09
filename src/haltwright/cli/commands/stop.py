import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("stop")
@click.option("--wait", is_flag=True, help="Let a running agent finish, however long it takes.")
@options.config
@options.name
@options.as_json
def command(wait: bool, config: str | None, name: str | None, as_json: bool) -> None:
    """End a run gracefully. `run` resumes it."""
    from haltwright.api.find_project import find_project
    from haltwright.api.stop import stop

    stopped = stop(find_project("."), options.campaign_name(name, config), wait=wait)
    lines = [f"Stopped `{campaign}`. `haltwright run` goes on from here." for campaign in stopped]
    emit(as_json, {"stopped": stopped}, lines or ["Nothing is running."])
