"""Decides which options of a project's own calls of a tool go into the detected check.

Each module lists what may be taken, so an option that it does not know is always left out.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from haltwright.checks.project_commands import ToolCall
from haltwright.checks.project_commands.script import is_known


@dataclass(frozen=True)
class Taken:
    """Arguments for a tool, and the files that they came from."""

    arguments: list[str] = field(default_factory=list)
    source: str = ""


@dataclass(frozen=True)
class Arguments:
    """A call's arguments. A switch has the value None."""

    options: list[tuple[str, str | None]]
    operands: list[str]
    is_complete: bool  # False if a word is unknown, or may be either a value or an operand

    def has(self, *globs: str) -> bool:
        return any(is_among(name, globs) for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names and value is not None]

    def only(self, globs: Collection[str]) -> list[str]:
        """These options, each as one word, less any that holds something to expand."""
        wanted = (option for option in self.options if is_among(option[0], globs))
        words = (name if value is None else f"{name}={value}" for name, value in wanted)
        return list(dict.fromkeys(filter(is_known, words)))


def parse(words: Iterable[str], *, valued: Collection[str], switches: Collection[str]) -> Arguments:
    """Split arguments, given globs for the options that take a value and for those that do not."""
    options: list[tuple[str, str | None]] = []
    operands, is_complete, remaining = [], True, list(words)
    while remaining:
        word = remaining.pop(0)
        name, equals, value = word.partition("=")
        is_followed = bool(remaining) and not remaining[0].startswith("-")
        if not word.startswith("-"):
            operands += [word] if is_known(word) else []
            is_complete &= is_known(word)
        elif word[:2] in valued and len(word) > 2:  # as in `-n4`
            options.append((word[:2], word[2:]))
        elif equals:
            options.append((name, value))
        elif is_followed and is_among(name, valued):
            options.append((name, remaining.pop(0)))
        elif is_followed and not is_among(name, ("--", *switches)):
            options.append((name, remaining.pop(0)))
            is_complete = False
        elif not is_among(name, valued):
            options.append((name, None))
    return Arguments(options, operands, is_complete)


def is_among(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def is_under(path: str, roots: Iterable[str]) -> bool:
    return any(root in (".", path) or path.startswith(f"{root}/") for root in roots)


def outermost(paths: Iterable[str]) -> list[str]:
    """The paths that lie in none of the others, in the order given."""
    distinct = dict.fromkeys(paths)
    return [path for path in distinct if not is_under(path, distinct.keys() - {path})]


def sources_of(calls: Iterable[ToolCall]) -> str:
    return ", ".join(dict.fromkeys(call.source for call in calls))
