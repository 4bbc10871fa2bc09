"""What the readers of all languages share."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from haltwright.system.tree import Tree

# `load` runs when the file is loaded, `deferred` only later, and `types` never. A `mention` is no
# import: it is a name in a string, or Rust's `mod`.
Kind = Literal["load", "deferred", "types", "mention"]


class Reference(NamedTuple):
    """What a file asks for, as it is written there."""

    name: str
    line: int
    kind: Kind


class Edge(NamedTuple):
    """A resolved reference. The target is empty if it lies outside the project."""

    path: str
    target: str
    name: str
    line: int
    kind: Kind


class Reader(ABC):
    """One language's view of a tree. It may depend on the files' names and on its manifests."""

    suffixes: tuple[str, ...]
    manifests: tuple[str, ...] = ()  # endings of the files whose content decides what a name means

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        self.paths = paths

    @staticmethod
    @abstractmethod
    def scan(path: str, content: bytes) -> Iterable[Reference]:
        """A file's references, which depend on nothing but its suffix and its content."""

    @abstractmethod
    def resolve(self, path: str, reference: Reference) -> Iterable[str]:
        """The files of the project that a reference stands for."""

    def unit(self, path: str) -> str:
        """Files of one unit see each other without an import."""
        return path


def folders_above(path: str) -> Iterator[str]:
    """From the file's own folder up to the project's, which is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
