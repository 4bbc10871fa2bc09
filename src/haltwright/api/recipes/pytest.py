"""The recipe `pytest`."""

import posixpath
import shlex

from haltwright.api.config_tables import overlay
from haltwright.api.recipes.project import Project
from haltwright.checks.migrations.unittest import (
    COMMAND_FILES,
    DEFAULT_TEST_FILES,
    holds_tests,
    test_modules,
    unittest_findings,
)
from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.languages.python.manifests import configured_tests
from haltwright.source.manifests import is_manifest
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches

_GOAL = (
    "Move the tests from unittest to pytest: plain `assert`, `pytest.raises`, fixtures and marks, "
    "and no `TestCase`. Keep every test, with its name and what it asserts. pytest collects a "
    "plain class only if its name starts with `Test`, so rename the others. `unittest.mock` may "
    "stay. Wherever the project runs unittest, have it install and run pytest."
)
_FIX_ASSERTIONS = "ruff check --isolated --select PT009,PT027 --fix --unsafe-fixes --exit-zero"


def pytest(project: Project) -> Table:
    """pytest runs unittest's tests too, so one command measures them before and after."""
    tree = project.tree
    if not any(finding.rule == "unittest" for finding in unittest_findings(tree)):
        raise HaltwrightError("the recipe `pytest` has nothing to do: no test uses unittest")
    _require_runnable(project)
    places = sorted({_outermost_test_path(path) for path in test_modules(tree)})
    manifests = [path for path in tree.files if is_manifest(path) and "/" not in path]
    present = [path for path in tree.files if matches(path, COMMAND_FILES)]
    configs = sorted({*manifests, *present, "pyproject.toml", "pytest.ini"})
    own = {
        "goal": _GOAL,
        "until": ["unittest == 0"],
        "checks": {
            "tests": {"run": _test_command(project)},
            "unittest": {"measure": "unittest", "fix": f"{_FIX_ASSERTIONS} {shlex.join(places)}"},
        },
        "scope": {
            "allow": [*places, "**/conftest.py", "**/test_*.py", "**/*.{md,rst}", *configs],
            "dependencies": ["pytest"],
        },
        "expect": {"config": configs},
    }
    return overlay(project.checks("lint", "types"), own)


def _require_runnable(project: Project) -> None:
    """Raises unless pytest can run the tests as they are, or the user has said how it does."""
    if project.given_check("tests"):
        return
    if "manage.py" in project.tree.files and not project.python.can_import("pytest_django"):
        raise HaltwrightError(
            "the recipe `pytest` needs pytest-django for a Django project. Install and set it up."
        )
    if "setup" not in project.given and not project.python.can_import("pytest"):
        raise HaltwrightError(
            "the recipe `pytest` needs pytest in the project's environment. "
            "Install it, as in `python -m pip install pytest`."
        )


def _test_command(project: Project) -> str:
    """The command, widened to the files that unittest finds and pytest's defaults do not."""
    tree, detected = project.tree, project.python.test_command or ""
    modules = (path for path in test_modules(tree) if holds_tests(tree, path))
    names = {posixpath.basename(path) for path in modules}
    unusual = sorted(name for name in names if not matches(name, DEFAULT_TEST_FILES))
    command = detected if "pytest" in detected else "python -m pytest"
    if configured_tests(tree) or not unusual:
        return command
    # A file that the command names could never be renamed.
    words = [word for word in command.split(" ") if posixpath.basename(word) not in unusual]
    option = shlex.quote(f"python_files={' '.join([*DEFAULT_TEST_FILES, *unusual])}")
    return " ".join([*words, "-o", option])


def _outermost_test_path(path: str) -> str:
    folders = [folder for folder in folders_above(path) if folder and is_test_path(f"{folder}/")]
    return folders[-1] if folders else path
