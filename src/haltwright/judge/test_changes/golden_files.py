"""Expected output that lives in files."""

import json
import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.source.languages import language_of
from haltwright.source.paths import is_snapshot, is_test_data, is_test_path
from haltwright.source.testcode.scopes import Rename
from haltwright.system.text import to_text

_SETTINGS = re.compile(r"\.(ini|cfg|lock)$|(^|/)(requirements.*|tsconfig.*|package\.json)$")


def changed_data(change: Change, rename: Rename) -> Iterator[tuple[str, list[str]]]:
    """Each data file that no longer says what it did, with the test files that may read it."""
    for path, file in change.files.items():
        if not file.old or not is_test_data(path) or _SETTINGS.search(path):
            continue
        now = change.moves.files.get(path, path)
        if now in change.head.files and _keeps(
            rename(change.base.text(path)), rename(change.head.text(now))
        ):
            continue
        readers = _readers(change, path, by_folder=now in change.head.files or is_snapshot(path))
        if readers or (is_snapshot(path) and now in change.head.files):
            yield path, readers


def _keeps(old: str, new: str) -> bool:
    """Whether it was only laid out anew. Added snapshots leave the old ones standing."""
    try:
        return bool(json.loads(old) == json.loads(new))
    except (ValueError, RecursionError):
        pass
    snapshots = re.findall(r"^exports\[.*?\] = (.*?;)$", old, re.MULTILINE | re.DOTALL)
    if snapshots:
        return all(each in new for each in snapshots)
    return old.splitlines() == new.splitlines() or _has_more_rows(old, new)


def _has_more_rows(old: str, new: str) -> bool:
    """Rows added to a table, or lines to expected output: running the old tests tells which."""
    lines = iter(new.splitlines())
    return all(line in lines for line in old.splitlines())


def _readers(change: Change, path: str, *, by_folder: bool) -> list[str]:
    folder, name = posixpath.split(path)
    head = change.head
    words = [name]
    if by_folder and not re.fullmatch(r"tests?", posixpath.basename(folder)):
        words.append(posixpath.basename(folder))
    pattern = re.compile("|".join(rf"(?<!\w){re.escape(word)}\b" for word in words if word))
    tests = [each for each in head.files if language_of(each) and is_test_path(each)]
    return [
        each
        for each, content in head.read_all(tests)
        if pattern.search(to_text(content))
        or (is_snapshot(path) and posixpath.basename(each).split(".")[0] == name.split(".")[0])
    ]
