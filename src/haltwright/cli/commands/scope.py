import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.command("scope")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.as_json
def command(paths: tuple[str, ...], as_json: bool) -> None:
    """List these files, all that import them, their tests, and import cycles."""
    from haltwright.api.find_project import find_project
    from haltwright.api.scope import find_scope

    found = find_scope(find_project("."), paths)
    notes = [f"cycle: {cycle} (cut {cycle.cut.path}:{cycle.cut.line})" for cycle in found.cycles]
    data = {"files": found.files, "cycles": [cycle.paths for cycle in found.cycles]}
    emit(as_json, data, [*found.files, *notes])
