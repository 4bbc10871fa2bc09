import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("pr")
@click.option("--remote", metavar="NAME", default="origin", help="Push here.  [default: origin]")
@click.option("--ready", is_flag=True, help="Open it ready for review, not as a draft.")
@options.config
@options.name
@options.as_json
def command(remote: str, ready: bool, config: str | None, name: str | None, as_json: bool) -> None:
    """Push the branch and its ledger, and open or update the pull request."""
    from haltwright.api.find_project import find_project
    from haltwright.fleet.pull_request import Publisher, publish_campaign
    from haltwright.report.progress import progress

    name = options.campaign_name(name, config)
    with progress() as observer:
        observer.on_activity("publishing")
        publisher = Publisher(observer.on_message, draft=not ready)
        pull = publish_campaign(find_project("."), name, remote, publisher)
    emit(as_json, {"url": pull.url, "action": pull.action}, [f"{pull.action}: {pull.url}"])
