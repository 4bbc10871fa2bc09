"""How the config names tests."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_named(test: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern is the test's id, a glob for it, or a folder, file or class that has it."""
    return any(
        fnmatchcase(test, pattern) or re.match(rf"{re.escape(pattern)}($|::|[/.\[]| >)", test)
        for pattern in (each.removeprefix("./").rstrip("/") for each in patterns)
    )
