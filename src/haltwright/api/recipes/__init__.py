"""The configs that `--recipe` names, each fitted to the project."""

from collections.abc import Callable

from haltwright.api.recipes.modernize import modernize, supported_pythons
from haltwright.api.recipes.node import esm, typescript, vitest
from haltwright.api.recipes.project import Project, public_api, setup_and_formatter
from haltwright.api.recipes.pytest import pytest
from haltwright.api.recipes.replace import replace
from haltwright.api.recipes.split import split
from haltwright.api.recipes.strict import strict
from haltwright.checks.toolchains.python import PythonProject
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.source.data_formats import Table
from haltwright.system.repository import Repository

__all__ = [
    "public_api",
    "recipe",
    "recipe_names",
    "recipe_notes",
    "require_known",
    "setup_and_formatter",
]

_RECIPES: dict[str, Callable[[Project], Table]] = {
    "esm": esm,
    "modernize": modernize,
    "pytest": pytest,
    "replace": replace,
    "split": split,
    "strict": strict,
    "typescript": typescript,
    "vitest": vitest,
}


def recipe_names() -> list[str]:
    return sorted(_RECIPES)


def require_known(name: str) -> None:
    if name not in _RECIPES:
        raise HaltwrightError(f"unknown recipe `{name}`. {did_you_mean(name, _RECIPES)}")


def recipe(name: str, repository: Repository, commit: str, given: Table | None = None) -> Table:
    """Returns a built-in recipe's config, or raises if it does not apply to the project.

    `given` holds the user's own keys, from which `replace` takes its pattern.
    """
    require_known(name)
    project = Project(repository, repository.tree(commit), given or {})
    return {"name": name} | _RECIPES[name](project)


def recipe_notes(name: str | None, repository: Repository) -> list[str]:
    """Lists what to tell the user before this recipe runs."""
    if name != "modernize":
        return []
    tree = repository.tree(repository.require("HEAD"))
    return list(supported_pythons(PythonProject(repository, tree)))
