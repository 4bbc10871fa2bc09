"""Matches paths against the config's glob patterns."""

import functools
import posixpath
from collections.abc import Callable, Iterable

from wcmatch import glob

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the path. `*` stays in one folder; a folder covers all below it."""
    return any(_matcher(pattern)(path) for pattern in patterns)


def matches_by_name(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern picks the file by its name or suffix, and not only by its folder."""
    name = posixpath.basename(path)
    for pattern in patterns:
        last_part = posixpath.basename(pattern)
        if last_part.strip("*.") and matches(name, [last_part]) and matches(path, [pattern]):
            return True
    return False


@functools.cache
def _matcher(pattern: str) -> Callable[[str], bool]:
    pattern = pattern.removeprefix("./").rstrip("/")
    if pattern in ("", "."):
        return lambda path: not path.startswith("../")
    # The name also counts as written, since real paths hold brackets: `app/[id]/page.tsx`.
    literal = glob.escape(pattern, unix=True)
    patterns = [pattern, literal, f"{literal}/**"]
    return glob.compile(patterns, flags=_FLAGS).match
