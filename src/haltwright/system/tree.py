"""A commit's files, read from git without a checkout."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from haltwright.system.text import to_text

if TYPE_CHECKING:
    from haltwright.system.repository import Repository

FILE_MODES = ("100644", "100755")
_BATCH = 500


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
    """Paths are relative to the project's folder; those outside it start with `../`."""

    def __init__(self, repository: "Repository", commit: str) -> None:
        self._repository = repository
        self.commit = commit

    @functools.cached_property
    def entries(self) -> dict[str, Entry]:
        """Everything in the repository, symlinks and submodules included."""
        return self._repository.entries(self._repository.tree_id(self.commit))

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
        return self._repository.blob(entry.blob)

    def text(self, path: str) -> str:
        """A file's text, or nothing if there is no such file."""
        return to_text(self.read(path) or b"")

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Many files, of which only one batch is in memory at a time."""
        wanted = list(paths)
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            blobs = self._repository.blobs([self.entries[path].blob for path in batch])
            yield from zip(batch, blobs, strict=True)
