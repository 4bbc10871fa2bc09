"""The checks that a project would want, for when there is no config."""

from typing import Any

from haltwright.checks.python_project import PythonProject
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree


def detect(repository: Repository, tree: Tree) -> dict[str, Any]:
    """Config keys, as `haltwright.toml` would give them."""
    tests = PythonProject(repository, tree).test_command
    return {"checks": {"tests": {"run": tests}}} if tests else {}
