"""Reads the steps of CI workflows. The services differ in little but the names of their keys."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from haltwright.checks.project_commands.script import REPOSITORY, UNKNOWN, Script
from haltwright.source import data_formats
from haltwright.source.data_formats import Table, table_at
from haltwright.system.globs import matches
from haltwright.system.text import Unreadable
from haltwright.system.tree import Tree

_WORKFLOWS = (
    *(".github/workflows/*.{yml,yaml}", ".github/actions/**/action.{yml,yaml}"),
    *(".gitlab-ci.yml", ".gitlab/**/*.{yml,yaml}"),
    *(".circleci/config.yml", ".travis.yml", "azure-pipelines.yml"),
)
_COMMAND_KEYS = ("run", "script", "command", "bash")
_MAY_FAIL_KEYS = ("continue-on-error", "allow_failure", "continueOnError")
_EXPRESSION = re.compile(r"\$\{\{([^{}]*)\}\}|<< *(?:parameters|pipeline)\.[\w.-]+ *>>")
_CHECKOUT_VARIABLES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR", "TRAVIS_BUILD_DIR")


def workflows(tree: Tree, top: str) -> Iterator[tuple[str, Table | None]]:
    """Each workflow's path, and its data if that can be read. `top` leads to the repository."""
    for path in sorted(tree.entries):
        is_yaml = path.startswith(top) and path.endswith((".yml", ".yaml"))
        if is_yaml and matches(path.removeprefix(top), _WORKFLOWS):
            # Without GitLab's tag, a reference is a list of names, which run no tool.
            text = tree.text(path).replace("!reference", "")
            try:
                data = data_formats.parse_yaml(text, path) or {}  # it may be all comments
            except Unreadable:
                data = None
            yield path, data if isinstance(data, dict) else None


def scripts(tree: Tree, top: str) -> Iterator[Script]:
    variables = dict.fromkeys(_CHECKOUT_VARIABLES, REPOSITORY)
    for path, workflow in workflows(tree, top):
        yield from _steps(workflow, Script(path, "", REPOSITORY, variables))


def _steps(node: Any, outer: Script) -> Iterator[Script]:
    """The scripts at any depth. `outer` has the folder and the variables that they inherit."""
    if isinstance(node, list):
        for item in node:
            yield from _steps(item, outer)
    if not isinstance(node, dict) or not _binds_the_project(node):
        return
    context = _context(node, outer)
    if "/ruff-action" in str(node.get("uses")):
        inputs = table_at(node, "with")
        text = f"ruff {inputs.get('args', 'check')} {inputs.get('src', '')}"
        yield replace(context, text=_without_expressions(text))
    for key, value in node.items():
        if key in _COMMAND_KEYS and (text := _text(value)):
            yield replace(context, text=_without_expressions(text))
        else:
            yield from _steps(value, context)


def _binds_the_project(node: Table) -> bool:
    """False for a job or step that may fail, and for a job that checks out another project."""
    if any(node.get(key) is True for key in _MAY_FAIL_KEYS):
        return False
    steps = node.get("steps")
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict) and "actions/checkout" in str(step.get("uses")):
            inputs = table_at(step, "with")
            if "path" not in inputs and "$" not in str(inputs.get("repository", "$")):
                return False
    return True


def _context(node: Table, outer: Script) -> Script:
    variables = dict(outer.variables)
    for key in ("env", "variables", "environment"):
        for name, value in table_at(node, key).items():
            variables[name] = _without_expressions(value) if isinstance(value, str) else UNKNOWN
    folder = (
        node.get("working-directory")
        or table_at(node, "defaults", "run").get("working-directory")
        or node.get("workingDirectory")
        or ("command" in node and node.get("working_directory"))  # a job's is the checkout
    )
    start = posixpath.join(REPOSITORY, _without_expressions(str(folder))) if folder else None
    return replace(outer, folder=start or outer.folder, variables=variables)


def _text(value: Any) -> str:
    """A script that is written as a string, or as a list of lines."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return value if isinstance(value, str) else ""


def _without_expressions(text: str) -> str:
    def as_shell(expression: re.Match[str]) -> str:
        context, _, name = (expression[1] or "").strip().partition(".")
        if (context, name) == ("github", "workspace"):
            return REPOSITORY
        return f"${{{name}}}" if context == "env" and name.isidentifier() else UNKNOWN

    return _EXPRESSION.sub(as_shell, text)
