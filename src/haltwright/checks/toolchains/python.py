"""Python's tools."""

import shlex

from haltwright.checks.python_project import OLDEST_RUFF_TARGET, PythonProject
from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

MODERN_RULES = "UP,SIM,C4,PIE,RET,F,I,B,C901"
# Ruff assumes Python 3.7 at least. These rules ask for code that is newer than some Python 3.
_RULES_SINCE = {
    (3, 2): ("UP005",),  # unittest's present names
    (3, 3): ("UP023", "UP024", "UP026", "UP028"),  # one OSError, unittest.mock, `yield from`
    (3, 4): ("SIM105",),  # contextlib.suppress
    (3, 6): ("UP013", "UP014", "UP032"),  # annotated fields, f-strings
    (3, 7): ("UP021", "UP022", "UP035", "UP036"),  # subprocess, typing, version checks
}
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py", "Pipfile")
_LOCK_FILES = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}


def is_declared(tree: Tree) -> bool:
    return any(name in tree.files for name in (*_MANIFESTS, "pytest.ini", "tox.ini"))


def find(repository: Repository, tree: Tree) -> Toolchain | None:
    project = PythonProject(repository, tree)
    if not project.modules:
        return None
    tools = {"tests": Tool(tests)} if (tests := project.test_command) else {}
    if project.sources:
        tools["lint"] = _own_ruff(project) if project.configures_ruff else modern_ruff(project)
        if project.can_import("mypy"):
            tools["types"] = Tool(mypy(project), chosen=project.mypy_settings is not None)
    return Toolchain(
        "python",
        next((name for file, name in _LOCK_FILES.items() if file in tree.files), "pip"),
        (".py",),
        tools,
        formatter=project.formatter,
        sources=tuple(project.sources),
        is_library=project.is_library,
    )


def modern_ruff(project: PythonProject) -> Tool:
    oldest, rules, target = project.oldest_python, project.ignored_rules, []
    if oldest and oldest != project.ruff_target:
        target = ["--target-version", f"py3{max(oldest, OLDEST_RUFF_TARGET)[1]}"]
    for version, newer_rules in _RULES_SINCE.items():
        if oldest and oldest < version:
            rules += newer_rules
    ignored = ["--ignore", ",".join(rules)] if rules else []
    excluded = [f"--extend-exclude={path}" for path in project.tests_among_sources]
    arguments = shlex.join([*target, *ignored, *excluded, *project.sources])
    command = f"ruff check --select {MODERN_RULES}"
    return Tool(f"{command} {arguments}", f"{command} --fix --unsafe-fixes {arguments}", False)


def mypy(project: PythonProject, *flags: str) -> str:
    names_files = {"files", "packages", "modules"} & set(project.mypy_settings or ())
    return shlex.join(["python", "-m", "mypy", *flags, *([] if names_files else project.sources)])


def _own_ruff(project: PythonProject) -> Tool:
    sources = shlex.join(project.sources)
    return Tool(f"ruff check {sources}", f"ruff check --fix {sources}")
