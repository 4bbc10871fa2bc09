"""The built-in configs that `--recipe` names, each fitted to the project."""

from collections.abc import Callable, Iterator

from haltwright.api.config_tables import overlay
from haltwright.checks.python_versions import declared_support
from haltwright.checks.toolchains import Toolchain, named_tools, python, toolchains
from haltwright.checks.toolchains.python import PythonProject
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.source.data_formats import Table
from haltwright.system.repository import Repository

_MYPY_FILES = "mypy.ini .mypy.ini pyproject.toml setup.cfg"
_MODERNIZE_GOAL = "Bring the code up to current Python, with no change in behaviour."


def _modernize(project: PythonProject, found: list[Toolchain]) -> Table:
    if not project.sources:
        raise HaltwrightError("the recipe `modernize` found no committed Python source to work on")
    ruff = python.modern_ruff(project)
    return {
        "goal": " ".join([_MODERNIZE_GOAL, *_supported_pythons(project)]),
        "until": ["tests == 0", "removals == 0", "lint == 0"],
        "checks": {
            "tests": {"run": project.test_command or "python -m pytest"},
            "removals": {"measure": "removals"},
            "lint": {"run": ruff.run, "fix": ruff.fix},
        },
        **({"formatter": project.formatter} if project.formatter else {}),
        **public_api(found),
    }


def _supported_pythons(project: PythonProject) -> Iterator[str]:
    if oldest := project.oldest_python:
        yield f"The code must still run on Python 3.{oldest[1]}, the oldest Python 3 declared."
    if oldest and oldest < (3, 5):
        yield "Only a removed name's replacement may need more: collections.abc 3.3, math.gcd 3.5."
    if declared_support(project.tree).python_2:
        yield "Python 2 is dropped, though the project declares it: update that before a release."


def _split(project: PythonProject, found: list[Toolchain]) -> Table:
    goal = (
        "Break up the large modules and the tangled functions along their responsibilities, with "
        "no change in behaviour. Move code as it is, and keep each public name importable from "
        "where it was."
    )
    checks = {
        "size": {"measure": "size", "limit": 500},
        "complexity": {"measure": "complexity", "limit": 10},
    }
    own = {"goal": goal, "until": ["size == 0", "complexity == 0"], "checks": checks}
    return overlay(_project_checks(found, ("tests", "lint", "types")), own | public_api(found))


def _strict(project: PythonProject, found: list[Toolchain]) -> Table:
    """The check `switched` passes last, once the project's own config is strict and clean."""
    typed = next(
        (toolchain for toolchain in found if toolchain.language in ("python", "typescript")), None
    )
    if typed and typed.language == "python":
        strict = python.mypy(project, "--strict")
        switched = f"grep -qsiE '^strict *= *true' {_MYPY_FILES} && {python.mypy(project)}"
        setting = "`strict = true` in mypy's config"
    elif typed and "tsconfig.json" in project.tree.files:
        # `--strict` alone would yield to a config that turns these two off by name.
        strict = "npx tsc --noEmit --strict --noImplicitAny --strictNullChecks"
        switched = "npx tsc --showConfig | grep -q '\"strict\": true' && npx tsc --noEmit"
        setting = '`"strict": true` in tsconfig.json'
    else:
        raise HaltwrightError("the recipe `strict` needs Python source, or a tsconfig.json")
    goal = (
        "Give the code precise types until it passes strict checking, with no change in behaviour "
        f"and no `any`, cast or suppression to get there. When `types` is 0, set {setting}."
    )
    checks = {"types": {"run": strict}, "switched": {"run": switched, "format": "exit"}}
    own = {"goal": goal, "until": ["types == 0", "switched == 0"], "checks": checks}
    return overlay(_project_checks(found, ("tests", "lint")), own)


_RECIPES: dict[str, Callable[[PythonProject, list[Toolchain]], Table]] = {
    "modernize": _modernize,
    "split": _split,
    "strict": _strict,
}


def recipe_names() -> list[str]:
    return sorted(_RECIPES)


def recipe(name: str, repository: Repository, commit: str) -> Table:
    if name not in _RECIPES:
        raise HaltwrightError(f"unknown recipe `{name}`. {did_you_mean(name, _RECIPES)}")
    tree = repository.tree(commit)
    table = _RECIPES[name](PythonProject(repository, tree), toolchains(repository, tree))
    return {"name": name} | table


def recipe_notes(name: str | None, repository: Repository) -> list[str]:
    """Lists what to tell the user before this recipe runs."""
    if name != "modernize":
        return []
    tree = repository.tree(repository.require("HEAD"))
    return list(_supported_pythons(PythonProject(repository, tree)))


def public_api(found: list[Toolchain]) -> Table:
    libraries = [toolchain for toolchain in found if toolchain.is_library]
    packages = [source for library in libraries for source in library.sources]
    return {"drift": {"api": packages}} if packages else {}


def setup_and_formatter(found: list[Toolchain]) -> Table:
    """Returns the keys that prepare a worktree and format what is changed in it."""
    keys = {
        "setup": " && ".join(toolchain.setup for toolchain in found if toolchain.setup),
        "formatter": next(
            (toolchain.formatter for toolchain in found if toolchain.formatter), None
        ),
    }
    return {key: command for key, command in keys.items() if command}


def _project_checks(found: list[Toolchain], kinds: tuple[str, ...]) -> Table:
    """Returns the project's own checks of these kinds, which the recipe must not make worse."""
    checks = {
        name: {"run": tool.run}
        for name, tool in named_tools(found)
        if tool.chosen and name.startswith(kinds)
    }
    return setup_and_formatter(found) | {"checks": checks}
