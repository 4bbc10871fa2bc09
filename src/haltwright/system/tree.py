"""A commit's files, read from git without a checkout."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from haltwright.system.object_reader import ObjectReader
from haltwright.system.text import to_text

FILE_MODES = ("100644", "100755")
SYMLINK_MODE = "120000"
_FILES_PER_BATCH = 500


class Entry(NamedTuple):
    mode: str
    blob: str


@dataclass(frozen=True)
class FileChange:
    """One path that differs between two trees. A rename is a removal and an addition."""

    path: str
    old: Entry | None
    new: Entry | None


class Tree:
    """The files of one commit, by path from the project's folder. Those outside start `../`."""

    def __init__(
        self, commit: str, list_entries: Callable[[], dict[str, Entry]], objects: ObjectReader
    ) -> None:
        self.commit = commit
        self._list_entries = list_entries
        self._objects = objects

    @functools.cached_property
    def entries(self) -> dict[str, Entry]:
        """Everything in the repository, symlinks and submodules included."""
        return self._list_entries()

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """The blob id of each regular file in the project."""
        return {
            path: entry.blob
            for path, entry in self.entries.items()
            if entry.mode in FILE_MODES and not path.startswith("../")
        }

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry is None or entry.mode not in FILE_MODES:
            return None
        return self._objects.read_one(entry.blob)

    def text(self, path: str) -> str:
        """Return a file's text, or an empty string if there is no such file."""
        return to_text(self.read(path) or b"")

    def link_target(self, path: str) -> str | None:
        """Return where a symbolic link points, or None if the path is not one."""
        entry = self.entries.get(path)
        if entry is None or entry.mode != SYMLINK_MODE:
            return None
        return os.fsdecode(self._objects.read_one(entry.blob))

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each path with its content, holding only one batch in memory at a time."""
        wanted = list(paths)
        for start in range(0, len(wanted), _FILES_PER_BATCH):
            batch = wanted[start : start + _FILES_PER_BATCH]
            blobs = self._objects.read([self.entries[path].blob for path in batch])
            yield from zip(batch, blobs, strict=True)
