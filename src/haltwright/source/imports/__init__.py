"""Builds a tree's import graph. Scans are cached, so a similar tree costs only what differs."""

import functools
import posixpath
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import Edge, ImportReader, Reference
from haltwright.system.tree import Tree

_BATCH_SIZE = 250
_MAX_CACHED_SCANS = 200_000


@dataclass(frozen=True, eq=False)
class Graph:
    imports: dict[str, tuple[Edge, ...]]  # by importing file; includes imports of other projects
    units: dict[str, str]  # by file; see `ImportReader.unit`

    @functools.cached_property
    def edges(self) -> list[Edge]:
        """The imports that stay within the project."""
        return [edge for edges in self.imports.values() for edge in edges if edge.target]

    def unit(self, path: str) -> str:
        return self.units.get(path, path)

    def importers(self, paths: Iterable[str]) -> set[str]:
        """The files that import one of these, or share a package with one."""
        units = set(map(self.unit, paths))
        return {path for unit in units for path in self._users.get(unit, ())}

    def imported(self, paths: Iterable[str]) -> set[str]:
        """The files that one of these imports."""
        return {edge.target for path in paths for edge in self.imports.get(path, ())} - {""}

    def linked(self, path: str, others: Iterable[str]) -> bool:
        """Whether a file imports one of the others, or one of them imports it."""
        return not (self.importers([path]) | self.imported([path])).isdisjoint(others)

    @functools.cached_property
    def _users(self) -> dict[str, set[str]]:
        users = defaultdict(set)
        for edge in self.edges:
            users[self.unit(edge.target)].add(edge.path)
        for path, unit in self.units.items():
            if unit != path:
                users[unit].add(path)
        return users


@dataclass
class _Resolver:
    """A reader and its results, valid until a file is added or removed or a manifest changes."""

    key: object
    reader: ImportReader
    edges: dict[tuple[str, str], tuple[Edge, ...]] = field(default_factory=dict)  # by path and blob


_scans: dict[tuple[str, str], tuple[Reference, ...]] = {}  # by suffix and blob id
_resolvers: dict[type[ImportReader], _Resolver] = {}
_latest_graph = Graph({}, {})
_lock = threading.Lock()


@functools.lru_cache(maxsize=8)
def import_graph(tree: Tree) -> Graph:
    global _latest_graph
    imports: dict[str, tuple[Edge, ...]] = {}
    units: dict[str, str] = {}
    for reader in _readers():
        paths = reader.select(tree.files)
        imports |= imports_of(tree, reader, paths)
        units |= {path: reader.unit(path) for path in paths}
    with _lock:
        # Reusing an equal graph keeps the caches that are keyed by it, such as its cycles.
        if (_latest_graph.imports, _latest_graph.units) != (imports, units):
            _latest_graph = Graph(imports, units)
        return _latest_graph


def imports_of(
    tree: Tree, reader: type[ImportReader], paths: list[str]
) -> dict[str, tuple[Edge, ...]]:
    """The imports of some files of one language. No other source file is read."""
    if not paths:
        return {}
    with _lock:
        resolver = _resolver(reader, tree)
        unresolved = [path for path in paths if (path, tree.files[path]) not in resolver.edges]
        for path, references in _scan(reader, tree, unresolved).items():
            edges = _resolve(resolver.reader, path, references)
            resolver.edges[path, tree.files[path]] = tuple(edges)
        return {path: resolver.edges[path, tree.files[path]] for path in paths}


def imports_differ(base: Tree, head: Tree, changed: Iterable[str]) -> bool:
    """Whether the head may have an import that the base lacks. Reads only the changed files."""
    present = [path for path in changed if path in head.files]
    with _lock:
        for reader in _readers():
            if any(path.endswith(reader.settings_suffixes) for path in present):
                return True
            paths = reader.select(present)
            if any(path not in base.files for path in paths):
                return True
            old, new = _scan(reader, base, paths), _scan(reader, head, paths)
            if any(_imported_names(new[path]) - _imported_names(old[path]) for path in paths):
                return True
    return False


def _readers() -> list[type[ImportReader]]:
    return list(dict.fromkeys(language.imports for language in all_languages().values()))


def _imported_names(references: Iterable[Reference]) -> set[tuple[str, str]]:
    return {(name, kind) for name, _line, kind in references if kind != "mention"}


def _resolver(reader: type[ImportReader], tree: Tree) -> _Resolver:
    suffixes = reader.settings_suffixes
    settings = [blob for path, blob in tree.files.items() if path.endswith(suffixes)]
    key = (list(tree.files), settings)
    if reader not in _resolvers or _resolvers[reader].key != key:
        _resolvers[reader] = _Resolver(key, reader(tree, reader.select(tree.files)))
    return _resolvers[reader]


def _scan(
    reader: type[ImportReader], tree: Tree, paths: list[str]
) -> dict[str, tuple[Reference, ...]]:
    if len(_scans) > _MAX_CACHED_SCANS:
        _scans.clear()
    keys = {path: (posixpath.splitext(path)[1], tree.files[path]) for path in paths}
    unscanned = [path for path in paths if keys[path] not in _scans]
    for path, content in _read_ahead(tree, unscanned):
        _scans[keys[path]] = tuple(reader.scan(path, content))
    return {path: _scans[key] for path, key in keys.items()}


def _read_ahead(tree: Tree, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Reads in threads, so that git unpacks the next batch while this one is scanned."""
    batches = [paths[start : start + _BATCH_SIZE] for start in range(0, len(paths), _BATCH_SIZE)]
    with ThreadPoolExecutor(2) as pool:
        for contents in pool.map(lambda batch: list(tree.read_all(batch)), batches):
            yield from contents


def _resolve(reader: ImportReader, path: str, references: Iterable[Reference]) -> Iterator[Edge]:
    for reference in references:
        targets = reader.resolve(path, reference)
        if not targets and reference.kind != "mention":
            yield Edge(path, "", *reference)
        yield from (Edge(path, target, *reference) for target in targets if target != path)
