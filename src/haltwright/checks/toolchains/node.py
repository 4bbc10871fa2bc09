"""The tools of a JavaScript or TypeScript project."""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.source import documents
from haltwright.source.documents import table_at
from haltwright.source.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
_TOOL = re.compile(
    r"(?<![^\s/;&(])(?:(jest|vitest|tape|eslint|tsc)|(node)\s(?:[^;&|]*\s)?--test)(?![^\s;&)])"
)
_EVERY_PACKAGE_FLAGS = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
_SOME_PACKAGES = re.compile(r"--filter|-F|--workspace(=|$)|workspace$|--prefix|-C|--dir|--cwd")
_NOT_SCRIPTS = {"run", "run-script", "foreach", "workspaces"}


def tools_in(command: str) -> list[str]:
    """The tools that a shell command itself calls, of those whose results we read."""
    own = re.sub(r"\b(npm|pnpm|yarn)\s+(\S+\s+)?run\s+\S+", "", command)
    return [tool or node for tool, node in _TOOL.findall(own)]


@dataclass(frozen=True)
class NodeProject:
    tree: Tree

    def manifest(self, folder: str = "") -> dict[str, Any]:
        return documents.jsonc(self.tree.text(posixpath.join(folder, "package.json"))) or {}

    def scripts(self, folder: str = "") -> dict[str, str]:
        scripts = documents.table_at(self.manifest(folder), "scripts")
        return {name: str(text) for name, text in scripts.items()}

    @property
    def manager(self) -> str:
        declared = str(self.manifest().get("packageManager", "")).partition("@")[0]
        names = {path.replace("../", "") for path in self.tree.entries}
        locked = (manager for name, manager in _LOCK_FILES.items() if name in names)
        return declared if declared in ("npm", "pnpm", "yarn") else next(locked, "npm")

    @functools.cached_property
    def packages(self) -> list[str]:
        """The folders of a workspace's packages."""
        listed: Any = documents.yml(self.tree.text("pnpm-workspace.yaml"))
        listed = listed or self.manifest().get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [str(each) for each in listed] if isinstance(listed, list) else []
        wanted = [f"{each.rstrip('/')}/package.json" for each in patterns if each[:1] != "!"]
        unwanted = [each[1:] for each in patterns if each[:1] == "!"]
        return [
            posixpath.dirname(path)
            for path in self.tree.files
            if path.endswith("/package.json")
            and matches(path, wanted)
            and not matches(path, unwanted)
        ]

    def commands(self, command: str) -> list[str]:
        """A command, and the text of each script that it is certain to run."""
        return [command, *(self.scripts(folder)[name] for folder, name in self.called(command))]

    def called(self, command: str) -> list[tuple[str, str]]:
        """Those scripts, by folder and name."""
        found = list(self._calls(command, ""))
        for folder, name in found:  # it grows as we go
            found += [c for c in self._calls(self.scripts(folder)[name], folder) if c not in found]
        return found

    def _calls(self, command: str, here: str) -> Iterator[tuple[str, str]]:
        for manager, rest in re.findall(r"\b(npm|pnpm|yarn)\s([^;&|)]*)", command):
            words = rest.partition(" -- ")[0].split()
            if any(_SOME_PACKAGES.match(word) for word in words):
                continue
            name = next((w for w in words if w[0] != "-" and w not in _NOT_SCRIPTS), "")
            name = "test" if name == "t" and manager != "yarn" else name
            for folder in self.packages if _EVERY_PACKAGE_FLAGS.intersection(words) else [here]:
                scripts = self.scripts(folder)
                hooks = (f"pre{name}", name, f"post{name}") if name in scripts else ()
                yield from ((folder, each) for each in hooks if each in scripts)


_RUNNERS = {"jest", "vitest", "tape", "node"}
_NOT_TESTS = re.compile(r"\b(\w*lint|aud(it)?|standard|prettier|xo|tsd|biome)\b|--noEmit")
_EVERY_PACKAGE = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm -r {}",
    "yarn": "yarn workspaces run {}",
}
_ESLINT_CONFIG = re.compile(r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?")


def find(repository: Repository, tree: Tree) -> Toolchain | None:
    if "package.json" not in tree.files:
        return None
    project = NodeProject(tree)
    installed = [f / "node_modules" for f in (repository.project, repository.top)]
    installed = [folder for folder in installed if folder.is_dir()]
    declared = _dependencies(project)
    at_hand = {path.name for folder in installed for path in folder.glob(".bin/*")}
    needs_setup = bool(declared) and not installed
    if needs_setup:
        at_hand = {"tsc" if name == "typescript" else name for name in declared}
    tools = {
        "tests": _tests(project, at_hand),
        "lint": _eslint(project) if "eslint" in at_hand else None,
        "types": _tsc(tree) if "tsc" in at_hand else None,
        "build": Tool(build, chosen=False) if (build := _script(project, "build")) else None,
    }
    has_prettier = "prettier" in project.manifest() or any(
        path.startswith((".prettierrc", "prettier.config.")) for path in tree.files
    )
    return Toolchain(
        "typescript"
        if any(path.endswith("tsconfig.json") for path in tree.files)
        else "javascript",
        project.manager,
        (*JAVASCRIPT.suffixes, *TYPESCRIPT.suffixes, *TSX.suffixes),
        {
            name: replace(tool, chosen=False) if needs_setup and name != "tests" else tool
            for name, tool in tools.items()
            if tool
        },
        "npx prettier --write --ignore-unknown {}"
        if has_prettier and "prettier" in at_hand
        else None,
        _install(project) if needs_setup else None,
    )


def _dependencies(project: NodeProject) -> set[str]:
    return {
        name
        for folder in ("", *project.packages)
        for key in ("dependencies", "devDependencies")
        for name in table_at(project.manifest(folder), key)
    }


def _install(project: NodeProject) -> str:
    if project.manager != "npm":
        return f"{project.manager} install"
    return (
        "npm ci" if "package-lock.json" in project.tree.files else "npm install --no-package-lock"
    )


def _script(project: NodeProject, name: str) -> str | None:
    """The command for a script of the root's, or failing that of the workspace's packages."""
    if name in project.scripts() and "no test specified" not in project.scripts()[name]:
        return f"{project.manager} {name if name == 'test' else f'run {name}'}"
    if any(name in project.scripts(folder) for folder in project.packages):
        return _EVERY_PACKAGE[project.manager].format(name)
    return None


def _tests(project: NodeProject, at_hand: set[str]) -> Tool | None:
    command = _script(project, "test")
    if command:
        command = _tests_alone(project, command)
    elif any(is_test_path(path) for path in project.tree.files):
        runners = {"vitest": "npx vitest run", "jest": "npx jest"}
        command = next((run for name, run in runners.items() if name in at_hand), None)
    if not command:
        return None
    build = _script(project, "build")
    builds = any(name == "build" for _, name in project.called(command))
    return Tool(
        f"{build} && {command}" if build and not builds and _needs_build(project) else command
    )


def _tests_alone(project: NodeProject, command: str) -> str:
    """`npm test` often lints or audits too. Then it is only its parts that run tests."""
    scripts = project.scripts()
    called = [name for folder, name in project.called(command) if not folder]
    parts = [name for name in called if _RUNNERS.intersection(tools_in(scripts[name]))]
    mixed = any(_NOT_TESTS.search(scripts[name]) for name in called if name not in parts)
    if mixed and parts and "test" not in parts:
        return " && ".join(f"{project.manager} run {name}" for name in parts)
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


def _eslint(project: NodeProject) -> Tool | None:
    if not (
        "eslintConfig" in project.manifest()
        or any(map(_ESLINT_CONFIG.fullmatch, project.tree.files))
    ):
        return None
    own = project.scripts().get("lint", "")
    plain = own.startswith("eslint") and not re.search(r"[;&|]|--fix", own)
    command = f"npx {own if plain else 'eslint .'}"
    return Tool(command, f"{command} --fix")


def _tsc(tree: Tree) -> Tool | None:
    if "tsconfig.json" not in tree.files:
        return None
    return Tool(
        "npx tsc --build" if '"references"' in tree.text("tsconfig.json") else "npx tsc --noEmit"
    )
