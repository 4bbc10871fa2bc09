"""A team's own recipe, which is a TOML file with the keys of `haltwright.toml`."""

from contextlib import suppress
from pathlib import Path

from haltwright.api.config_tables import as_list, overlay
from haltwright.api.recipes import recipe_names, require_known
from haltwright.api.recipes.project import Project, setup_and_formatter
from haltwright.checks.formats import format_of
from haltwright.checks.toolchains import named_tools
from haltwright.model.config import FILE_NAME
from haltwright.model.config.checks import Check
from haltwright.model.criterion import Comparison
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import slug
from haltwright.source.data_formats import Table, parse_toml, table_at, toml
from haltwright.source.paths import is_test_path
from haltwright.system.repository import Repository
from haltwright.system.text import read_document


def read_team_recipe(argument: str, folder: Path = Path()) -> Table | None:
    """Reads the file that `--recipe` names. Returns None if it names a built-in recipe."""
    path = folder / Path(argument).expanduser()
    looks_like_path = "/" in argument or argument.endswith(".toml")
    if argument in recipe_names() or not (looks_like_path or path.is_file()):
        require_known(argument)
        return None
    table = parse_toml(read_document(path), argument)
    if not table:
        raise HaltwrightError(f"the recipe {argument} is empty. It takes haltwright.toml's keys.")
    return _named_after(path, table)


def committed_recipes(repository: Repository, name: str) -> dict[str, Table]:
    """The team's recipes in this checkout that give a campaign this name, by path."""
    head = repository.resolve("HEAD")
    if not head:
        return {}
    tree, found = repository.tree(head), {}
    for path in tree.files:
        if path.endswith(".toml") and path != FILE_NAME and not is_test_path(path):
            table = _named_after(Path(path), toml(tree.text(path)) or {})
            if table["name"] == name and table.keys() & {"until", "checks"}:
                found[path] = table
    return found


def _named_after(path: Path, table: Table) -> Table:
    return {"name": slug(path.stem) or "recipe"} | table


def fit_team_recipe(table: Table, project: Project) -> Table:
    """Adds the detected setup, tests and checks named in `until`, where none are given."""
    given = overlay(table, project.given)
    checks = table_at(given, "checks")
    has_tests = any(_runs_tests(name, check) for name, check in checks.items())
    wanted = set()
    for text in as_list(given.get("until", ())):
        with suppress(ValueError):  # reported when the config is parsed
            wanted.add(Comparison.parse(str(text)).check)
    detected = {
        name: {"run": tool.run}
        for name, tool in named_tools(project.toolchains)
        if name in wanted or (name.startswith("tests") and not has_tests)
    }
    return overlay(setup_and_formatter(project.toolchains) | {"checks": detected}, table)


def _runs_tests(name: str, check: object) -> bool:
    command = check.get("run") if isinstance(check, dict) else None
    if not isinstance(command, str) or not command.strip():
        return False
    return name in ("test", "tests") or format_of(Check(run=command)).runs_tests
