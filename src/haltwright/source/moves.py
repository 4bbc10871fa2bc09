"""Matches the definitions and files of two trees, through moves and renames."""

import functools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from haltwright.source.definitions import Definition, definitions
from haltwright.source.grammar import parts
from haltwright.source.languages import language_of
from haltwright.source.namespaces import namespace_reader
from haltwright.source.syntax import Source, sources
from haltwright.source.tokens import Tokens, overlap, tokens
from haltwright.system.tree import Tree

Place = tuple[str, str]  # a path, and a name qualified within that file
Item = TypeVar("Item")

SIMILAR_BODY = 0.6  # the overlap from which two bodies count as one body, edited
_SIMILAR_FILE = 0.51
DISTINCTIVE = 6  # the words that a body needs before it can be matched without its name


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
        self.base, self.head, self._paths = base, head, list(paths)
        self.old, self.new = old, new
        self.before = [found for item in old.items() for found in definitions(*item)]
        self.after = [found for item in new.items() for found in definitions(*item)]

    @functools.cached_property
    def pairs(self) -> dict[Definition, Definition]:
        """Each definition that survives, with its successor. The surest matches are made first."""
        pairs: dict[Definition, Definition] = {}

        def match(key: Callable[[Definition], Hashable], least: float = 0) -> None:
            """Pairs what is still unmatched and has the same key. A false key never matches."""
            taken = set(pairs.values())
            olds = _group((old for old in self.before if old not in pairs), key)
            news = _group((new for new in self.after if new not in taken), key)
            for shared, old in olds.items():
                new = news.get(shared, [])
                if len(old) == len(new) == 1 and not least:
                    pairs[old[0]] = new[0]
                else:
                    pairs.update(_best_pairs(old, new, _similarity, least))

        def container(found: Definition) -> Hashable:
            return pairs.get(found.owner, found.owner) if found.owner else found.path

        def function_shape(found: Definition) -> Hashable:
            return found.shape if found.is_function and len(found.words) > 2 else None

        match(lambda found: (found.path, found.name))
        match(lambda found: (found.name, found.shape))
        match(lambda found: found.name)
        match(lambda found: found.kind == "type", SIMILAR_BODY)
        match(lambda found: (container(found), found.short_name))
        match(lambda found: found.short_name, SIMILAR_BODY)
        match(lambda found: (container(found), found.shape))
        match(function_shape)
        match(lambda found: found.words.total() >= DISTINCTIVE, SIMILAR_BODY)
        match(container, SIMILAR_BODY)
        return pairs

    @functools.cached_property
    def origins(self) -> dict[Definition, Definition]:
        """The reverse of `pairs`."""
        return {new: old for old, new in self.pairs.items()}

    @functools.cached_property
    def places(self) -> dict[Place, Place]:
        return {(old.path, old.name): (new.path, new.name) for old, new in self.pairs.items()}

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """The new short name of each one that was renamed the same way everywhere."""
        successors = defaultdict(set)
        for old, new in self.pairs.items():
            successors[old.short_name].add(new.short_name)
        return {
            old: min(new) for old, new in successors.items() if len(new) == 1 and old not in new
        }

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """The new path of each file that was renamed."""
        base, head = self.base, self.head
        gone = [path for path in self._paths if path in base.files and path not in head.files]
        added = [path for path in self._paths if path in head.files and path not in base.files]
        if not (gone and added):
            return {}
        # Scoring compares every pair, so files that kept their name and content are paired first.
        origins, targets = _by_name_and_content(base, gone), _by_name_and_content(head, added)
        intact = {origins[key]: targets[key] for key in origins if key in targets}
        stems, new_stems = _by_stem(gone, intact), _by_stem(added, intact.values())
        intact |= {stems[key]: new_stems[key] for key in stems if key in new_stems}
        taken = {*intact, *intact.values()}
        gone = [path for path in gone if path not in taken]
        added = [path for path in added if path not in taken]
        shared = Counter((old.path, new.path) for old, new in self.pairs.items())
        sizes = Counter(old.path for old in self.before)
        lines = {
            path: frozenset[object](map(bytes.strip, content.splitlines()))
            for path, content in (*base.read_all(gone), *head.read_all(added))
        }

        def similarity(old: str, new: str) -> float:
            same_name = posixpath.basename(old) == posixpath.basename(new)
            if not (lines[old] or same_name):
                return 0
            kept = shared[old, new] / (sizes[old] or 1)
            return max(kept, overlap(lines[old], lines[new])) + (0.05 if same_name else 0)

        return intact | dict(_best_pairs(gone, added, similarity, _SIMILAR_FILE))

    @functools.cached_property
    def file_origins(self) -> dict[str, str]:
        """The reverse of `files`."""
        return {new: old for old, new in self.files.items()}

    @functools.cached_property
    def modules(self) -> dict[str, str]:
        """The new dotted name of each module that was renamed, if it has such a name."""
        renames = (
            (module_name(self.base, old), module_name(self.head, new))
            for old, new in self.files.items()
        )
        return {old: new for old, new in renames if old and new and old != new}

    @functools.cached_property
    def is_pure(self) -> bool:
        """Whether code was only moved, renamed or formatted, with imports following it."""
        base, head = self.base, self.head
        others = [path for path in self._paths if path not in self.old and path not in self.new]
        if Counter(map(base.entries.get, others)) != Counter(map(head.entries.get, others)):
            return False
        renamed = Counter(
            tuple(self.names.get(token, token) for token in statement)
            for statement in _statements(self.old)
        )
        return renamed == Counter(_statements(self.new))


@functools.lru_cache(maxsize=2)
def moves_between(base: Tree, head: Tree) -> Moves:
    paths = sorted({path for path, _ in base.files.items() ^ head.files.items()})
    old, new = (dict(sources(tree, filter(tree.files.get, paths))) for tree in (base, head))
    return Moves(base, head, paths, old, new)


def module_name(tree: Tree, path: str) -> str:
    """A module's dotted name. Empty if its language refers to modules by path."""
    return namespace_reader(path).dotted_name(path, tree.files)


def _group(
    candidates: Iterable[Definition], key: Callable[[Definition], Hashable]
) -> dict[Hashable, list[Definition]]:
    groups: dict[Hashable, list[Definition]] = defaultdict(list)
    for definition in candidates:
        if value := key(definition):
            groups[definition.kind, value].append(definition)
    return groups


def _by_name_and_content(tree: Tree, paths: list[str]) -> dict[tuple[str, str], str]:
    """Each path under its file name and blob, unless another one has the same."""
    keys = {path: (posixpath.basename(path), tree.files[path]) for path in paths}
    counts = Counter(keys.values())
    return {key: path for path, key in keys.items() if counts[key] == 1}


def _by_stem(paths: list[str], taken: Iterable[str]) -> dict[Hashable, str]:
    """Each source file under its path less the suffix, so that `a.js` can be found as `a.ts`."""
    keys = {}
    for path in set(paths).difference(taken):
        if language := language_of(path):
            keys[path] = (posixpath.splitext(path)[0], language.imports)
    counts = Counter(keys.values())
    return {key: path for path, key in sorted(keys.items()) if counts[key] == 1}


def _similarity(old: Definition, new: Definition) -> float:
    return overlap(old.features, new.features) + (0.1 if old.shape == new.shape else 0)


def _best_pairs(
    old: list[Item], new: list[Item], similarity: Callable[[Item, Item], float], least: float
) -> Iterator[tuple[Item, Item]]:
    """One-to-one pairs that are at least this similar, the most similar first."""
    scored = []
    for old_item in old:
        for new_item in new:
            if (score := similarity(old_item, new_item)) >= least:
                scored.append((score, old_item, new_item))
    taken_old, taken_new = set(), set()
    for _, old_item, new_item in sorted(scored, key=lambda row: -row[0]):
        if old_item not in taken_old and new_item not in taken_new:
            taken_old.add(old_item)
            taken_new.add(new_item)
            yield old_item, new_item


def _statements(files: Mapping[str, Source]) -> Iterator[Tokens]:
    """The top-level statements that do more than connect files, without any `export`."""
    for source in files.values():
        language = source.language
        for node in parts(source.root):
            if not (
                node.kind() in language.grammar.imports or language.namespaces.only_links(node)
            ):
                yield tokens(node.field("declaration") or node)


def renamer(names: Mapping[str, str]) -> Callable[[str], str]:
    """A function that replaces these whole words in any text, such as a patch's target."""
    if not names:
        return str
    spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w$])({spellings})(?![\w$])")
    return functools.cache(lambda text: pattern.sub(lambda word: names[word[0]], text))
