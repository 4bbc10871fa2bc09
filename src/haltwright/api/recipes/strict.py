"""The recipe `strict`."""

from haltwright.api.config_tables import overlay
from haltwright.api.recipes.project import Project
from haltwright.checks.toolchains import python
from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table

_MYPY_FILES = "mypy.ini .mypy.ini pyproject.toml setup.cfg"


def strict(project: Project) -> Table:
    """The check `switched` passes last, once the project's own config is strict and clean."""
    found = project.toolchains
    typed = next(
        (toolchain for toolchain in found if toolchain.language in ("python", "typescript")), None
    )
    if typed and typed.language == "python":
        strict = python.mypy(project.python, "--strict")
        switched = f"grep -qsiE '^strict *= *true' {_MYPY_FILES} && {python.mypy(project.python)}"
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
    return overlay(project.checks("tests", "lint"), own)
