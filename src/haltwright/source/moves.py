"""What became of each file and symbol in a change."""

import functools
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from haltwright.source.definitions import Definition, definitions
from haltwright.source.grammar import parts
from haltwright.source.syntax import Source
from haltwright.source.tokens import Tokens, overlap, tokens
from haltwright.system.tree import Tree

Place = tuple[str, str]  # a path, and a name qualified within that file
T = TypeVar("T")

_ALIKE = 0.6  # the overlap from which two bodies are one body, edited
_TELLING = 6  # the words that a body needs before it can be known without its name


class Moves:
    """`old` and `new` are the changed source files of each tree; `paths`, all that changed."""

    def __init__(
        self,
        base: Tree,
        head: Tree,
        paths: Iterable[str],
        old: Mapping[str, Source],
        new: Mapping[str, Source],
    ) -> None:
        self._base, self._head, self._paths = base, head, list(paths)
        self._old, self._new = old, new
        self.before = [symbol for item in old.items() for symbol in definitions(*item)]
        self.after = [symbol for item in new.items() for symbol in definitions(*item)]

    @functools.cached_property
    def pairs(self) -> dict[Definition, Definition]:
        """Each symbol that survives, with its successor. Surer signs go first."""
        pairs: dict[Definition, Definition] = {}

        def match(key: Callable[[Definition], Hashable], least: float = 0) -> None:
            taken = set(pairs.values())
            groups: dict[Hashable, tuple[list[Definition], list[Definition]]] = defaultdict(
                lambda: ([], [])
            )
            for side, left in enumerate((self.before, self.after)):
                for it in left:
                    if it not in (taken if side else pairs) and (known := key(it)):
                        groups[it.kind, known][side].append(it)
            for old, new in groups.values():
                sure = len(old) == len(new) == 1 and not least
                pairs.update({old[0]: new[0]} if sure else _best(old, new, _likeness, least))

        def home(it: Definition) -> Hashable:
            return pairs.get(it.owner, it.owner) if it.owner else it.path

        match(lambda it: (it.path, it.name))
        match(lambda it: (it.name, it.shape))
        match(lambda it: it.name)
        match(lambda it: it.kind == "type", _ALIKE)
        match(lambda it: (home(it), it.short_name))
        match(lambda it: it.short_name, _ALIKE)
        match(lambda it: (home(it), it.shape))
        match(lambda it: it.is_function and len(it.words) > 2 and it.shape)
        match(lambda it: it.words.total() >= _TELLING, _ALIKE)
        match(home, _ALIKE)
        return pairs

    @functools.cached_property
    def origins(self) -> dict[Definition, Definition]:
        return {new: old for old, new in self.pairs.items()}

    @functools.cached_property
    def places(self) -> dict[Place, Place]:
        return {(old.path, old.name): (new.path, new.name) for old, new in self.pairs.items()}

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """The names that gave way to exactly one other, in every definition that changed."""
        successors = defaultdict(set)
        for old, new in self.pairs.items():
            successors[old.short_name].add(new.short_name)
        return {
            old: min(new) for old, new in successors.items() if len(new) == 1 and old not in new
        }

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """The new path of each file that was renamed."""
        base, head = self._base, self._head
        gone = [path for path in self._paths if path in base.files and path not in head.files]
        added = [path for path in self._paths if path in head.files and path not in base.files]
        if not (gone and added):
            return {}
        # Scoring compares every pair, so files that kept their name and content are paired first.
        origins, targets = _by_name_and_content(base, gone), _by_name_and_content(head, added)
        intact = {origins[key]: targets[key] for key in origins if key in targets}
        taken = {*intact, *intact.values()}
        gone, added = ([path for path in paths if path not in taken] for paths in (gone, added))
        shared = Counter((old.path, new.path) for old, new in self.pairs.items())
        sizes = Counter(symbol.path for symbol in self.before)
        lines = {
            path: frozenset[object](map(bytes.strip, content.splitlines()))
            for tree, paths in ((base, gone), (head, added))
            for path, content in tree.read_all(paths)
        }

        def likeness(old: str, new: str) -> float:
            same_name = posixpath.basename(old) == posixpath.basename(new)
            if not (lines[old] or same_name):
                return 0
            kept = shared[old, new] / (sizes[old] or 1)
            return max(kept, overlap(lines[old], lines[new])) + same_name / 20

        return intact | dict(_best(gone, added, likeness, 0.51))

    @functools.cached_property
    def modules(self) -> dict[str, str]:
        """The new dotted name of each Python module that was renamed."""
        renamed = (
            (module_name(self._base, old), module_name(self._head, new))
            for old, new in self.files.items()
            if old.endswith(".py")
        )
        return {old: new for old, new in renamed if old != new}

    @functools.cached_property
    def is_pure(self) -> bool:
        """Whether code was only moved, renamed or formatted, with imports following it."""
        base, head = self._base, self._head
        others = [path for path in self._paths if path not in self._old and path not in self._new]
        if Counter(map(base.entries.get, others)) != Counter(map(head.entries.get, others)):
            return False
        was = Counter(tuple(self.names.get(t, t) for t in it) for it in _statements(self._old))
        return was == Counter(_statements(self._new))


def _by_name_and_content(tree: Tree, paths: list[str]) -> dict[tuple[str, str], str]:
    """Each path under its file name and blob, unless another one has the same."""
    keys = {path: (posixpath.basename(path), tree.files[path]) for path in paths}
    counts = Counter(keys.values())
    return {key: path for path, key in keys.items() if counts[key] == 1}


def _likeness(old: Definition, new: Definition) -> float:
    return overlap(old.features, new.features) + (old.shape == new.shape) / 10


def _best(
    old: list[T], new: list[T], likeness: Callable[[T, T], float], least: float
) -> Iterator[tuple[T, T]]:
    """One-to-one pairs, the most alike first."""
    scored = [
        (-score, i, j)
        for i, one in enumerate(old)
        for j, other in enumerate(new)
        if (score := likeness(one, other)) >= least
    ]
    left, right = set(), set()
    for _, i, j in sorted(scored):
        if i not in left and j not in right:
            left.add(i)
            right.add(j)
            yield old[i], new[j]


def module_name(tree: Tree, path: str) -> str:
    """A folder without `__init__.py` may be a namespace package, unless it is a usual root."""
    names = path.removesuffix(".py").removesuffix("/__init__").split("/")
    for start in range(len(names) - 1):
        if "/".join([*names[: start + 1], "__init__.py"]) in tree.files:
            return ".".join(names[start:])
    return ".".join(names[names[0] in ("src", "lib") :])


def _statements(sources: Mapping[str, Source]) -> Iterator[Tokens]:
    for source in sources.values():
        wiring = (*source.language.grammar.imports, "package_clause")
        for node in parts(source.root):
            is_link = node.field("source") or (node.kind() == "mod_item" and not node.field("body"))
            if node.kind() not in wiring and not is_link:
                yield tokens(node.field("declaration") or node)
