"""Finds changes to the files that tests take their input or expected output from."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from haltwright.judge.change import Change
from haltwright.source.languages import language_of
from haltwright.source.paths import is_snapshot, is_test_data, is_test_path
from haltwright.source.testcode.name_lookup import Rename
from haltwright.source.testcode.snapshots import SnapshotFile
from haltwright.system.text import to_text

_SETTINGS = re.compile(r"\.(ini|cfg|lock)$|(^|/)(requirements.*|tsconfig.*|package\.json)$")


def changed_data(change: Change, rename: Rename) -> Iterator[tuple[str, list[str]]]:
    """Each data file that no longer says what it did, with the test files that may read it."""
    for path, new_path in _data_files(change).items():
        survives = new_path in change.head.files
        old, new = change.base.text(path), change.head.text(new_path)
        if survives and _is_kept(rename(old), rename(new)):
            continue
        readers = _readers(change, path, by_folder=survives or is_snapshot(path))
        if readers or (is_snapshot(path) and survives):
            yield path, readers


def readers_of_added_data(change: Change, rename: Rename) -> set[str]:
    """The head's test files whose data says more than it did, which only a run can vouch for."""
    readers = set()
    for path, new_path in _data_files(change).items():
        old, new = rename(change.base.text(path)), rename(change.head.text(new_path))
        snapshots = _snapshots(old)
        if not (snapshots.has_all_of(_snapshots(new)) if snapshots.values else old == new):
            readers.update(_readers(change, path, by_folder=True))
    return readers


def _data_files(change: Change) -> dict[str, str]:
    """The base's data files that the change may affect, each with its place in the head."""
    places = {
        path: change.new_path(path)
        for path, file in change.files.items()
        if file.old and is_test_data(path) and not _SETTINGS.search(path)
    }
    # A renamed test reads the snapshots of its new name, even if the old file is still there.
    for test, new_test in change.moves.files.items():
        path, new_path = _snapshot_path(test), _snapshot_path(new_test)
        if path in change.base.files and new_path in change.head.files:
            places[path] = new_path
    return places


def _snapshot_path(test: str) -> str:
    folder, name = posixpath.split(test)
    return posixpath.join(folder, "__snapshots__", f"{name}.snap")


def _snapshots(text: str) -> SnapshotFile:
    return SnapshotFile.parse(text if "exports[" in text else "")


def _is_kept(old: str, new: str) -> bool:
    """Whether data was only laid out anew, or added to. The old tests then show if that matters."""
    with suppress(ValueError, RecursionError):
        return bool(json.loads(old) == json.loads(new))
    if (before := _snapshots(old)).values:
        return before.is_kept_in(_snapshots(new))
    remaining = iter(new.splitlines())
    return all(line in remaining for line in old.splitlines())


def _readers(change: Change, path: str, *, by_folder: bool) -> list[str]:
    """The test files that name a data file or its folder, or that a snapshot is named after."""
    folder, name = posixpath.split(path)
    words = [name]
    if by_folder and posixpath.basename(folder) not in ("", "test", "tests"):
        words.append(posixpath.basename(folder))
    mention = re.compile("|".join(rf"(?<!\w){re.escape(word)}\b" for word in words))
    tests = [test for test in change.head.files if language_of(test) and is_test_path(test)]
    readers = []
    for test, content in change.head.read_all(tests):
        has_same_stem = posixpath.basename(test).split(".")[0] == name.split(".")[0]
        if mention.search(to_text(content)) or (has_same_stem and is_snapshot(path)):
            readers.append(test)
    return readers
