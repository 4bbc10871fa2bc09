"""Edits the arguments of a program inside a shell command, and leaves the rest as it was."""

import re
from collections.abc import Callable, Collection, Iterator

from ast_grep_py import SgNode, SgRoot

# Takes the words after a program's name, still quoted as in the command, and returns new ones.
ArgumentEdit = Callable[[list[str]], list[str]]

_NOT_WORDS = ("variable_assignment", "file_redirect", "herestring_redirect", "comment")
# After these a tool's name is only a name, as in `pip install mypy` or `make mypy`.
_NOT_WRAPPERS = ("cd", "echo", "install", "just", "make", "pre-commit")
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";&|])++"""


def subcommand_pattern(program: str, subcommand: str, options: str) -> str:
    """Matches a subcommand after any flags of its program, of which `options` take a value."""
    return rf"{program}(?:\s+(?:(?:{options})\s+{_WORD}|[-+]{_WORD}))*+\s+(?:{subcommand})"


def edit_arguments(command: str, program: str, edit: ArgumentEdit) -> str:
    """The command with each call of `program`, a regular expression, edited.

    A call may follow a wrapper, as in `uv run mypy`, or be quoted, as in `sh -c 'mypy .'`.
    """
    replacements = [
        replacement
        for call in SgRoot(command, "bash").root().find_all(kind="command")
        for replacement in _replacements(call, program, edit)
    ]
    edited, done = "", 0
    for start, end, text in sorted(replacements):
        if start >= done:  # otherwise it is within a call that was already replaced
            edited += command[done:start] + text
            done = end
    return edited + command[done:]


def without(
    arguments: list[str], switches: Collection[str] = (), options: Collection[str] = ()
) -> list[str]:
    """The arguments less these switches, and less these options with their values."""
    kept = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, _ = argument.strip("'\"").partition("=")
        if name in options and not equals:
            next(remaining, None)
        elif name not in options and name not in switches:
            kept.append(argument)
    return kept


def with_flags(arguments: list[str], *flags: str) -> list[str]:
    """The arguments with these flags after all other flags, so that they take precedence."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *flags, *arguments[end:]]


def _replacements(call: SgNode, program: str, edit: ArgumentEdit) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the new text of each part of one simple command that changes."""
    nodes = [node for node in call.children() if node.kind() not in _NOT_WORDS]
    words = [node.text() for node in nodes]
    for index, word in enumerate(words):
        name = word.rpartition("/")[2].strip("'\"")
        arguments = words[index + 1 :]
        if " " not in name and re.match(rf"(?:{program})(\s|$)", " ".join([name, *arguments])):
            start, end = nodes[index].range().start.index, nodes[-1].range().end.index
            yield start, end, " ".join([word, *edit(arguments)])
            return
        if name in _NOT_WRAPPERS:
            return
    for node in nodes:
        if node.kind() in ("raw_string", "string"):
            start, end = node.range().start.index + 1, node.range().end.index - 1
            script = node.text()[1:-1]
            if " " in script and (edited := edit_arguments(script, program, edit)) != script:
                yield start, end, edited
