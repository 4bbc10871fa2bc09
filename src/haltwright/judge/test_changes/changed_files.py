"""Which of a change's files are the tests', and the renames that those may follow."""

import functools
import re

from haltwright.judge.change import Change
from haltwright.source.definitions import Definition
from haltwright.source.languages import language_of
from haltwright.source.paths import is_test_path
from haltwright.source.product import is_product
from haltwright.source.testcode.scopes import Rename

_RECORDED = re.compile(r"(^|/)(__snapshots__|snapshots|golden)/|\.(snap|snapshot|golden|ambr)$")
_PROSE = re.compile(r"(^|/)(README|CHANGE|LICEN[CS]E|NOTICE|\.git)[^/]*$|^docs?/")
INLINE_TESTS = re.compile(r"#\[(\w+::)?(rs)?test\b")


def is_test_side(path: str) -> bool:
    return is_test_path(path) or is_recorded(path)


def is_recorded(path: str) -> bool:
    """Whether a file holds output that a test runner recorded."""
    return bool(_RECORDED.search(path))


def is_test_data(path: str) -> bool:
    is_code = language_of(path) and not re.search(r"(^|/)testdata/", path) and not is_recorded(path)
    return is_test_side(path) and not is_code and not is_prose(path)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def is_subject(symbol: Definition) -> bool:
    """Whether it is product code that a test can name."""
    return is_product(symbol) and not symbol.is_local


def renames(change: Change) -> dict[str, str]:
    """The project's names and modules that the change was seen to rename."""
    moves = change.moves
    ours = {symbol.short_name for symbol in moves.before if is_subject(symbol)}
    return {old: new for old, new in moves.names.items() if old in ours} | moves.modules


def renamer(names: dict[str, str]) -> Rename:
    """Replaces whole words, in strings too, where patches and messages name things."""
    if not names:
        return str
    spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w$])({spellings})(?![\w$])")
    return functools.cache(lambda text: pattern.sub(lambda word: names[word[0]], text))
