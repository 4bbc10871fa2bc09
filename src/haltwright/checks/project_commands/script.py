"""A piece of shell text that one of the project's files runs."""

import re
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from haltwright.model.text import printable

# Stands for a value that only a run could tell, such as `${{ matrix.flags }}`.
UNKNOWN = "${UNKNOWN}"
# These stand for absolute paths, so that a path can be followed from any working directory.
REPOSITORY = "/%repository%"
PROJECT = "/%project%"
SITE_PACKAGES = "/%site-packages%"

_DEEPEST_REFERENCE = 10
_LONGEST_TEXT = 10_000  # that references may add


@dataclass(frozen=True)
class Script:
    source: str  # the file that holds it
    text: str
    folder: str = PROJECT  # where it starts
    variables: Mapping[str, str] = field(default_factory=dict)


def is_known(word: str) -> bool:
    """Whether a word is all that the program would get, with nothing left to expand."""
    return not any(sign in word for sign in ("$", "`", "{{")) and printable(word) == word


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """Replace each `$NAME` and `${NAME}` that is among the variables, and leave the others."""

    def value(reference: re.Match[str]) -> str:
        return variables.get(reference["named"] or reference["braced"], reference[0])

    return expand(text, string.Template.pattern, value)


def expand(text: str, reference: re.Pattern[str], value: Callable[[re.Match[str]], str]) -> str:
    """Replace references, and those in their values. Gives up on text that grows without end."""
    room = _LONGEST_TEXT

    def limited(found: re.Match[str]) -> str:
        nonlocal room
        replacement = value(found) if room > 0 else UNKNOWN
        room -= len(replacement)
        return replacement

    for _ in range(_DEEPEST_REFERENCE):
        text, before = reference.sub(limited, text), text
        if text == before:
            break
    return text
