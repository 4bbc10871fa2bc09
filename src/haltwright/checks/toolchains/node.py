"""Detects the tools of a JavaScript or TypeScript project, and follows its package scripts."""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from haltwright.checks import shell
from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.source import data_formats
from haltwright.source.data_formats import table_at
from haltwright.source.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
_MANAGERS = ("npm", "pnpm", "yarn")
_TOOLS = (
    shell.Program("jest", "vitest", "tape", "eslint", "tsc"),
    shell.Program("node", when=lambda arguments: "--test" in arguments),
)
_TEST_RUNNERS = (
    shell.Program("jest", "jest.js", "vitest", "vitest.mjs", "tape", "mocha", "ava", "jasmine"),
    shell.Program("node", "tsx", when=lambda arguments: "--test" in arguments),
)
_EVERY_PACKAGE_FLAGS = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
_SOME_PACKAGES = re.compile(r"--filter|-F|--workspace(=|$)|workspace$|--prefix|-C|--dir|--cwd")
_NOT_SCRIPTS = {"run", "run-script", "foreach", "workspaces"}
_RUNNERS = {"jest", "vitest", "tape", "node"}
_NOT_TESTS = re.compile(r"\b(\w*lint|aud(it)?|standard|prettier|xo|tsd|biome)\b|--noEmit")
_RUN_IN_EVERY_PACKAGE = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm -r {}",
    "yarn": "yarn workspaces run {}",
}
_PRETTIER = "npx prettier --write --ignore-unknown {}"
_ESLINT_CONFIG = re.compile(r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?")


def tools_in(command: str) -> list[str]:
    """The tools whose results we read that a command calls directly."""
    return _called(command, _TOOLS)


def runners_in(command: str) -> set[str]:
    """The test runners that a command calls directly, whether or not we can read their results."""
    return {name.partition(".")[0] for name in _called(command, _TEST_RUNNERS)}


def _called(command: str, programs: tuple[shell.Program, ...]) -> list[str]:
    names = []
    for call in shell.calls(command, *programs):
        names_script = call.wrapper[-1:] == ["run"] and set(_MANAGERS).intersection(call.wrapper)
        if not names_script:
            names.append(posixpath.basename(call.program))
    return names


@dataclass(frozen=True)
class NodeProject:
    """The packages and scripts that a project's `package.json` files declare."""

    tree: Tree

    def manifest(self, folder: str = "") -> dict[str, Any]:
        return data_formats.jsonc(self.tree.text(posixpath.join(folder, "package.json"))) or {}

    def scripts(self, folder: str = "") -> dict[str, str]:
        scripts = data_formats.table_at(self.manifest(folder), "scripts")
        return {name: str(text) for name, text in scripts.items()}

    def runners(self, folder: str = "") -> dict[str, set[str]]:
        """The test runners that each of a package's scripts calls directly."""
        return {name: runners_in(script) for name, script in self.scripts(folder).items()}

    def dependencies(self) -> set[str]:
        return {
            name
            for folder in ("", *self.packages)
            for key in ("dependencies", "devDependencies")
            for name in table_at(self.manifest(folder), key)
        }

    @property
    def manager(self) -> str:
        declared = str(self.manifest().get("packageManager", "")).partition("@")[0]
        names = {path.replace("../", "") for path in self.tree.entries}
        locked = (manager for name, manager in _LOCK_FILES.items() if name in names)
        return declared if declared in _MANAGERS else next(locked, "npm")

    @functools.cached_property
    def packages(self) -> list[str]:
        """The folders of a workspace's packages."""
        listed: Any = data_formats.yml(self.tree.text("pnpm-workspace.yaml"))
        listed = listed or self.manifest().get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [str(glob) for glob in listed] if isinstance(listed, list) else []
        wanted = [f"{glob.rstrip('/')}/package.json" for glob in patterns if glob[:1] != "!"]
        unwanted = [glob[1:] for glob in patterns if glob[:1] == "!"]
        return [
            posixpath.dirname(path)
            for path in self.tree.files
            if path.endswith("/package.json")
            and matches(path, wanted)
            and not matches(path, unwanted)
        ]

    def commands(self, command: str) -> list[str]:
        """A command, and the text of each script that it is certain to run."""
        return [
            command,
            *(self.scripts(folder)[name] for folder, name in self.scripts_called(command)),
        ]

    def scripts_called(self, command: str) -> list[tuple[str, str]]:
        """The folder and name of each script that a command is certain to run."""
        found = list(self._direct_calls(command, ""))
        for folder, name in found:  # the list grows during the loop
            inner = self._direct_calls(self.scripts(folder)[name], folder)
            found += [script for script in inner if script not in found]
        return found

    def _direct_calls(self, command: str, here: str) -> Iterator[tuple[str, str]]:
        for call in shell.calls(command, shell.Program(*_MANAGERS)):
            words = list(takewhile(lambda word: word != "--", call.arguments))
            if any(map(_SOME_PACKAGES.match, words)):
                continue
            names = (word for word in words if word[:1] != "-" and word not in _NOT_SCRIPTS)
            name = next(names, "")
            if name == "t" and not call.program.endswith("yarn"):
                name = "test"
            for folder in self.packages if _EVERY_PACKAGE_FLAGS.intersection(words) else [here]:
                scripts = self.scripts(folder)
                hooks = (f"pre{name}", name, f"post{name}") if name in scripts else ()
                yield from ((folder, script) for script in hooks if script in scripts)


def find(repository: Repository, tree: Tree) -> Iterator[Toolchain]:
    if "package.json" not in tree.files:
        return
    project = NodeProject(tree)
    folders = [folder / "node_modules" for folder in (repository.project, repository.top)]
    installed = [folder for folder in folders if folder.is_dir()]
    declared = project.dependencies()
    available = {path.name for folder in installed for path in folder.glob(".bin/*")}
    needs_setup = bool(declared) and not installed
    if needs_setup:
        available = {"tsc" if name == "typescript" else name for name in declared}
    tools = {
        "tests": _tests(project, available),
        "lint": _eslint(project, chosen=not needs_setup) if "eslint" in available else None,
        "types": _tsc(tree, chosen=not needs_setup) if "tsc" in available else None,
        "build": Tool(build, chosen=False) if (build := _script(project, "build")) else None,
    }
    configures_prettier = "prettier" in project.manifest() or any(
        path.startswith((".prettierrc", "prettier.config.")) for path in tree.files
    )
    is_typescript = any(path.endswith("tsconfig.json") for path in tree.files)
    yield Toolchain(
        "typescript" if is_typescript else "javascript",
        project.manager,
        (*JAVASCRIPT.suffixes, *TYPESCRIPT.suffixes, *TSX.suffixes),
        {name: tool for name, tool in tools.items() if tool},
        formatter=_PRETTIER if configures_prettier and "prettier" in available else None,
        setup=install_command(project) if needs_setup else None,
    )


def install_command(project: NodeProject, folder: str = "") -> str:
    if project.manager != "npm":
        return f"{project.manager} install"
    is_locked = posixpath.join(folder, "package-lock.json") in project.tree.entries
    return "npm ci" if is_locked else "npm install --no-package-lock"


def _script(project: NodeProject, name: str) -> str | None:
    """The command for a script of the root's, or failing that of the workspace's packages."""
    if name in project.scripts() and "no test specified" not in project.scripts()[name]:
        return f"{project.manager} {name if name == 'test' else f'run {name}'}"
    if any(name in project.scripts(folder) for folder in project.packages):
        return _RUN_IN_EVERY_PACKAGE[project.manager].format(name)
    return None


def _tests(project: NodeProject, available: set[str]) -> Tool | None:
    command = _script(project, "test")
    if command:
        command = _without_lint_steps(project, command)
    elif any(is_test_path(path) for path in project.tree.files):
        runners = {"vitest": "npx vitest run", "jest": "npx jest"}
        command = next((run for name, run in runners.items() if name in available), None)
    if not command:
        return None
    build = _script(project, "build")
    builds = any(name == "build" for _, name in project.scripts_called(command))
    if build and not builds and _needs_build(project):
        command = f"{build} && {command}"
    return Tool(command)


def _without_lint_steps(project: NodeProject, command: str) -> str:
    """Reduce a test script that also lints or audits to the scripts that run tests."""
    scripts = project.scripts()
    called = [name for folder, name in project.scripts_called(command) if not folder]
    tests = [name for name in called if _RUNNERS.intersection(tools_in(scripts[name]))]
    lints = any(_NOT_TESTS.search(scripts[name]) for name in called if name not in tests)
    if lints and tests and "test" not in tests:
        return " && ".join(f"{project.manager} run {name}" for name in tests)
    return command


def _needs_build(project: NodeProject) -> bool:
    """Whether tests import built code: a workspace package's, or the project's own."""
    tree = project.tree
    for folder in project.packages:
        manifest = project.manifest(folder)
        entries = re.findall(
            r"[\w./-]+\.[cm]?js\b", str([manifest.get("main"), manifest.get("exports")])
        )
        if any(posixpath.normpath(f"{folder}/{entry}") not in tree.files for entry in entries):
            return True
    tests = tree.read_all(path for path in tree.files if is_test_path(path))
    return any(re.search(rb"""["'][./]+/(dist|build)\b""", content) for _, content in tests)


def _eslint(project: NodeProject, *, chosen: bool) -> Tool | None:
    has_config_file = any(map(_ESLINT_CONFIG.fullmatch, project.tree.files))
    if not has_config_file and "eslintConfig" not in project.manifest():
        return None
    script = project.scripts().get("lint", "")
    is_only_eslint = script.startswith("eslint") and len(shell.simple_commands(script)) == 1
    command = f"npx {script}" if is_only_eslint and "--fix" not in script else "npx eslint ."
    return Tool(command, f"{command} --fix", chosen)


def _tsc(tree: Tree, *, chosen: bool) -> Tool | None:
    if "tsconfig.json" not in tree.files:
        return None
    flag = "--build" if '"references"' in tree.text("tsconfig.json") else "--noEmit"
    return Tool(f"npx tsc {flag}", chosen=chosen)
