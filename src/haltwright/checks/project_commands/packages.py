"""Reads the scripts of `package.json`, and those that Python's task runners keep in pyproject."""

import re
from collections.abc import Iterator
from typing import Any

from haltwright.checks.project_commands.script import UNKNOWN, Script, expand
from haltwright.source import data_formats
from haltwright.system.tree import Tree

_PYPROJECT_SCRIPTS = (
    *("tool.hatch.envs.*.scripts.*", "tool.pdm.scripts.*", "tool.rye.scripts.*"),
    *("tool.poe.tasks.*", "tool.taskipy.tasks.*", "tool.pixi.tasks.*"),
)
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+):?([^{}]*)\}")  # as in `{args:tests}`


def scripts(tree: Tree) -> Iterator[Script]:
    package = data_formats.jsonc(tree.text("package.json")) or {}
    for text in data_formats.values_at(package, ["scripts.*"], str):
        yield Script("package.json", text)
    pyproject = data_formats.toml(tree.text("pyproject.toml")) or {}
    for task in data_formats.values_at(pyproject, _PYPROJECT_SCRIPTS, object):
        for text in _commands(task):
            yield Script("pyproject.toml", expand(text, _PLACEHOLDER, _default))


def _commands(task: Any) -> Iterator[str]:
    if isinstance(task, str):
        yield task
    elif isinstance(task, list):
        for step in task:
            yield from _commands(step)
    elif isinstance(task, dict) and "cwd" not in task and "working_dir" not in task:
        command = task.get("cmd")
        yield from _commands(" ".join(map(str, command)) if isinstance(command, list) else command)
        yield from _commands([task.get(key) for key in ("shell", "composite", "sequence")])


def _default(placeholder: re.Match[str]) -> str:
    return placeholder[2] if placeholder[1] == "args" else UNKNOWN
