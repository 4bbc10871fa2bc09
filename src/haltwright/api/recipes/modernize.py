"""The recipe `modernize`."""

from collections.abc import Iterator

from haltwright.api.recipes.project import Project, public_api
from haltwright.checks.python_versions import declared_support
from haltwright.checks.toolchains import python
from haltwright.checks.toolchains.python import PythonProject
from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table

_GOAL = "Bring the code up to current Python, with no change in behaviour."


def modernize(target: Project) -> Table:
    project = target.python
    if not project.sources:
        raise HaltwrightError("the recipe `modernize` found no committed Python source to work on")
    ruff = python.modern_ruff(project)
    return {
        "goal": " ".join([_GOAL, *supported_pythons(project)]),
        "until": ["tests == 0", "removals == 0", "lint == 0"],
        "checks": {
            "tests": {"run": project.test_command or "python -m pytest"},
            "removals": {"measure": "removals"},
            "lint": {"run": ruff.run, "fix": ruff.fix},
        },
        **({"formatter": project.formatter} if project.formatter else {}),
        **public_api(target.toolchains),
    }


def supported_pythons(project: PythonProject) -> Iterator[str]:
    if oldest := project.oldest_python:
        yield f"The code must still run on Python 3.{oldest[1]}, the oldest Python 3 declared."
    if oldest and oldest < (3, 5):
        yield "Only a removed name's replacement may need more: collections.abc 3.3, math.gcd 3.5."
    if declared_support(project.tree).python_2:
        yield "Python 2 is dropped, though the project declares it: update that before a release."
