"""Recipes: config files that ship with Haltwright, filled in from the project."""

import shlex
import tomllib
from pathlib import Path
from string import Template
from typing import Any

from haltwright.checks.python_project import PythonProject
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.system.repository import Repository

_FOLDER = Path(__file__).parent


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def recipe(name: str, repository: Repository, commit: str) -> dict[str, Any]:
    if name not in recipe_names():
        raise HaltwrightError(f"unknown recipe `{name}`. {did_you_mean(name, recipe_names())}")
    project = PythonProject(repository, repository.tree(commit))
    if not project.sources:
        raise HaltwrightError(f"the recipe `{name}` found no committed Python source to work on")
    target = ["--target-version", project.target_version] if project.target_version else []
    ignored = ["--ignore", ",".join(project.ignored_rules)] if project.ignored_rules else []
    excluded = [f"--extend-exclude={path}" for path in project.tests_among_sources]
    values = {
        "tests": project.test_command or "python -m pytest",
        "ruff_arguments": shlex.join([*target, *ignored, *excluded, *project.sources]),
    }
    filled: dict[str, Any] = _fill(tomllib.loads((_FOLDER / f"{name}.toml").read_text()), values)
    return filled | ({"formatter": project.formatter} if project.formatter else {})


def _fill(value: Any, values: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, values) for key, item in value.items()}
    return Template(value).substitute(values) if isinstance(value, str) else value
