import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("report")
@click.option("--output", metavar="FILE", help="Where to write it.  [default: in the records]")
@click.option("--serve", is_flag=True, help="Follow a live run in the browser, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port for --serve.")
@options.config
@options.name
@options.as_json
def command(
    output: str | None, serve: bool, port: int, config: str | None, name: str | None, as_json: bool
) -> None:
    """Write one HTML file that says what happened, and what to read first."""
    from pathlib import Path

    from haltwright.api.campaigns import one_campaign
    from haltwright.api.project import locate
    from haltwright.api.story import story
    from haltwright.report import serving
    from haltwright.report.page import campaign_page
    from haltwright.system.files import publish

    places = one_campaign(locate("."), options.campaign_name(name, config))[0].places
    path = Path(output).resolve() if output else places.folder / "report.html"
    publish(path, campaign_page(story(places)))
    if serve:
        serving.serve(
            places, port, lambda url: emit(as_json, {"path": str(path), "url": url}, [url])
        )
    else:
        emit(as_json, {"path": str(path)}, [str(path)])
