"""The base class of every language's import reader, and the types that it returns."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from haltwright.system.tree import Tree

Kind = Literal[
    "load",  # runs when the file is loaded
    "deferred",  # runs later, as inside a function
    "types",  # only a type checker follows it
    "test",  # belongs to test code inside a product file
    "mention",  # not an import: a module's name in a string, or a submodule's declaration
]


class Reference(NamedTuple):
    """An import as it is written."""

    name: str
    line: int
    kind: Kind


class Edge(NamedTuple):
    """A resolved import. The target is empty if it lies outside the project."""

    path: str
    target: str
    name: str
    line: int
    kind: Kind


class ImportReader(ABC):
    """Finds one language's imports, and resolves them against a tree."""

    suffixes: tuple[str, ...]  # of the files to scan
    settings_suffixes: tuple[str, ...] = ()  # of the only files whose content `resolve` may use

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        self.paths = paths

    @classmethod
    def select(cls, paths: Iterable[str]) -> list[str]:
        """Those of the paths that this reader scans."""
        return [path for path in paths if path.endswith(cls.suffixes) and not is_installed(path)]

    @staticmethod
    @abstractmethod
    def scan(path: str, content: bytes) -> Iterable[Reference]:
        """A file's imports. The result is cached by the file's suffix and content."""

    @abstractmethod
    def resolve(self, path: str, reference: Reference) -> list[str]:
        """The files of the project that an import leads to."""

    @staticmethod
    def unit(path: str) -> str:
        """A name shared by the files that use each other without an import, such as a package."""
        return path

    @staticmethod
    def allows_cycle(edge: Edge) -> bool:
        """Whether it is normal in this language for this import to close a cycle."""
        return False

    @staticmethod
    def third_party_package(edge: Edge) -> str | None:
        """The package that an unresolved import needs, unless it is in the standard library.

        A compiled language leaves this out, since its build fails on an undeclared package.
        """
        return None

    @staticmethod
    def is_declared(package: str, manifest_path: str, manifest_text: str) -> bool:
        """Whether a manifest of this language provides a third-party package."""
        return False

    @staticmethod
    def handles_missing_import(text: str) -> bool:
        """Whether a file seems to cope with a package that is not installed."""
        return False


def is_installed(path: str) -> bool:
    """Whether a file belongs to an installed package that was committed."""
    return "node_modules/" in path


def folders_above(path: str) -> Iterator[str]:
    """From the file's own folder up to the project's, which is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def join_path(*parts: str) -> str:
    """Joins and normalises a path. The project's own folder is the empty string."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
