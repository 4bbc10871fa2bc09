import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit


@click.command("scope")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.as_json
def command(paths: tuple[str, ...], as_json: bool) -> Exit:
    """List these files, all that import them, their tests, and import cycles."""
    from haltwright.api.find_project import find_project
    from haltwright.api.scope import reach

    found = reach(find_project("."), paths)
    notes = [f"cycle: {each} (cut {each.cut.path}:{each.cut.line})" for each in found.cycles]
    data = {"files": found.files, "cycles": [each.paths for each in found.cycles]}
    emit(as_json, data, [*found.files, *notes])
    return Exit.YES
