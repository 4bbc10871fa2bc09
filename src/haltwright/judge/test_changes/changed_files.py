"""Which of a change's files are the tests', and the renames that those may follow."""

import functools
import re

from haltwright.judge.change import Change
from haltwright.source.definitions import Definition
from haltwright.source.paths import is_snapshot
from haltwright.source.testcode.scopes import Rename

INLINE_TESTS = re.compile(r"#\[(\w+::)?(rs)?test\b")


def is_test_side(change: Change, path: str) -> bool:
    return change.is_test(path) or is_snapshot(path)


def is_subject(change: Change, symbol: Definition) -> bool:
    """Whether it is product code that a test can name."""
    return change.is_product(symbol) and not symbol.is_local


def renames(change: Change) -> dict[str, str]:
    """The project's names and modules that the change was seen to rename."""
    moves = change.moves
    ours = {symbol.short_name for symbol in moves.before if is_subject(change, symbol)}
    return {old: new for old, new in moves.names.items() if old in ours} | moves.modules


def renamer(names: dict[str, str]) -> Rename:
    """Replaces whole words, in strings too, where patches and messages name things."""
    if not names:
        return str
    spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w$])({spellings})(?![\w$])")
    return functools.cache(lambda text: pattern.sub(lambda word: names[word[0]], text))
