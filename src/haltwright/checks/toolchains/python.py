"""Python's tools."""

import shlex

from haltwright.checks.python_project import PythonProject
from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

MODERN_RULES = "UP,SIM,C4,PIE,RET,F,I,B,C901"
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
    target = ["--target-version", project.target_version] if project.target_version else []
    ignored = ["--ignore", ",".join(project.ignored_rules)] if project.ignored_rules else []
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
