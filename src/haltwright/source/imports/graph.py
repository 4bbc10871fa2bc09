"""A tree's import graph. A second, similar tree costs only the files that differ."""

import functools
import posixpath
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import Edge, Reader, Reference
from haltwright.system.tree import Tree

_BATCH = 250
_MOST_SCANS = 200_000


@dataclass(frozen=True, eq=False)
class Graph:
    imports: dict[str, tuple[Edge, ...]]  # by the file that holds them, outside ones included
    units: dict[str, str]  # each file's package in Go and Java, and elsewhere the file itself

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
class _Layout:
    """A reader, which serves for as long as no file comes or goes and no manifest changes."""

    key: object
    reader: Reader
    edges: dict[tuple[str, str], tuple[Edge, ...]] = field(default_factory=dict)


_scans: dict[tuple[str, str], tuple[Reference, ...]] = {}  # by suffix and blob id
_layouts: dict[type[Reader], _Layout] = {}
_latest: list[Graph] = []  # none or one
_mutex = threading.Lock()


@functools.lru_cache(maxsize=8)
def import_graph(tree: Tree) -> Graph:
    imports: dict[str, tuple[Edge, ...]] = {}
    units: dict[str, str] = {}
    with _mutex:
        for language in _readers():
            if not (paths := _files(language, tree.files)):
                continue
            layout = _layout(language, tree, paths)
            fresh = [path for path in paths if (path, tree.files[path]) not in layout.edges]
            for path, references in _references(language, tree, fresh).items():
                layout.edges[path, tree.files[path]] = _edges(layout.reader, path, references)
            imports |= {path: layout.edges[path, tree.files[path]] for path in paths}
            units |= {path: layout.reader.unit(path) for path in paths}
        # An equal graph keeps its identity, and so all that was worked out from it.
        if not _latest or (_latest[0].imports, _latest[0].units) != (imports, units):
            _latest[:] = [Graph(imports, units)]
        return _latest[0]


def imports_differ(base: Tree, head: Tree, changed: Iterable[str]) -> bool:
    """Whether the head may have an import that the base lacks. It reads only the changed files."""
    paths = [path for path in changed if path in head.files]
    with _mutex:
        for language in _readers():
            if any(path.endswith(language.manifests) for path in paths):
                return True
            own = _files(language, paths)
            if any(path not in base.files for path in own):
                return True
            old, new = _references(language, base, own), _references(language, head, own)
            if any(_wanted(new[path]) - _wanted(old[path]) for path in own):
                return True
    return False


def _readers() -> list[type[Reader]]:
    return list(dict.fromkeys(language.imports for language in all_languages().values()))


def _wanted(references: Iterable[Reference]) -> set[tuple[str, str]]:
    return {(each.name, each.kind) for each in references if each.kind != "mention"}


def _files(language: type[Reader], paths: Iterable[str]) -> list[str]:
    return [p for p in paths if p.endswith(language.suffixes) and "node_modules/" not in p]


def _layout(language: type[Reader], tree: Tree, paths: list[str]) -> _Layout:
    manifests = [blob for path, blob in tree.files.items() if path.endswith(language.manifests)]
    key = (list(tree.files), manifests)
    if language not in _layouts or _layouts[language].key != key:
        _layouts[language] = _Layout(key, language(tree, paths))
    return _layouts[language]


def _references(
    language: type[Reader], tree: Tree, paths: list[str]
) -> dict[str, tuple[Reference, ...]]:
    if len(_scans) > _MOST_SCANS:
        _scans.clear()
    keys = {path: (posixpath.splitext(path)[1], tree.files[path]) for path in paths}
    for path, content in _read_ahead(tree, [path for path in paths if keys[path] not in _scans]):
        _scans[keys[path]] = tuple(language.scan(path, content))
    return {path: _scans[key] for path, key in keys.items()}


def _read_ahead(tree: Tree, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Git unpacks the next files while we scan these."""
    batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
    with ThreadPoolExecutor(2) as pool:
        for batch in pool.map(lambda each: list(tree.read_all(each)), batches):
            yield from batch


def _edges(reader: Reader, path: str, references: Iterable[Reference]) -> tuple[Edge, ...]:
    return tuple(
        Edge(path, target, *reference)
        for reference in references
        for target in reader.resolve(path, reference) or [""]
        if target != path and (target or reference.kind != "mention")
    )
