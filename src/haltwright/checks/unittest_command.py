"""Lets a command that runs unittest follow the project's tests to pytest."""

import shlex
from collections.abc import Iterable, Iterator

from haltwright.checks import shell
from haltwright.model.config import Config
from haltwright.source.grammar import parts
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import Source, field_text, sources
from haltwright.system.tree import Tree

_UNITTEST = shell.Program("python*", when=lambda arguments: "-m unittest" in " ".join(arguments))
_START_FOLDER = ("-s", "--start-directory")
_OTHER_OPTIONS = ("-p", "--pattern", "-t", "--top-level-directory", "-k", "--durations")


def runs_unittest(command: str) -> bool:
    return bool(shell.calls(command, _UNITTEST))


def may_move_to_pytest(config: Config) -> bool:
    return "pytest" in config.scope.dependencies


def command_for(command: str, config: Config, tree: Tree) -> str:
    """The command with pytest in unittest's place, if the goal allows it and the tree needs it."""
    if not (may_move_to_pytest(config) and runs_unittest(command)):
        return command
    tests = sources(tree, (path for path in tree.files if is_test_path(path)))
    if not any(needs_pytest(source) or "import pytest" in source.text for _, source in tests):
        return command
    return shell.edit_arguments(command, [_UNITTEST], lambda words: _for_pytest(words, tree))


def needs_pytest(source: Source) -> bool:
    """Whether a file has tests that unittest passes over: functions, or classes with no base."""
    for statement in parts(source.root) if source.language.name == "python" else ():
        definition = statement.field("definition") or statement
        name = field_text(definition, "name")
        is_test = definition.kind() == "function_definition" and name.startswith("test")
        is_plain = field_text(definition, "superclasses") in ("", "()", "(object)")
        is_test |= definition.kind() == "class_definition" and name.startswith("Test") and is_plain
        # One that is named again may be a helper, or a part of a `TestCase`.
        if is_test and len(source.root.find_all(kind="identifier", regex=f"^{name}$")) == 1:
            return True
    return False


def _for_pytest(words: list[str], tree: Tree) -> list[str]:
    """Keeps where the tests are. Which files hold them is left to the tree's own settings."""
    if "unittest" not in words:
        return words
    position = words.index("unittest")
    arguments = shlex.split(" ".join(words[position + 1 :]))
    rest = shell.without(arguments, options=(*_START_FOLDER, *_OTHER_OPTIONS))
    names = [word for word in rest if word[:1] != "-" and word != "discover"]
    places = _paths([*shell.option_values(arguments, _START_FOLDER), *names], tree)
    return [*words[:position], "pytest", *map(shlex.quote, places)]


def _paths(names: Iterable[str], tree: Tree) -> Iterator[str]:
    """The file or folder behind each path or dotted name, if there is one."""
    for name in names:
        stem = name.replace(".", "/")
        for path in (name.removeprefix("./").rstrip("/"), stem, f"{stem}.py"):
            if path in tree.files or any(file.startswith(f"{path}/") for file in tree.files):
                yield path
                break
