"""The tools of a JavaScript or TypeScript project."""

import posixpath
import re
from dataclasses import replace

from haltwright.checks.node_project import NodeProject, tools_in
from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.source.documents import table_at
from haltwright.source.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from haltwright.source.paths import is_test_path
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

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
