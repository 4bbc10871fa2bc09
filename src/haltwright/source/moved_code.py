"""Finds the lines of other files to which the code of some files has moved."""

import functools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from haltwright.source.definitions import Definition
from haltwright.source.moves import DISTINCTIVE, SIMILAR_BODY, Moves
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import Source, import_lines

Lines = dict[str, frozenset[int]]  # line numbers, by path


def moved_lines(moves: Moves, homes: Collection[str]) -> Lines:
    """For each other file that received code from the files `homes`, the lines that it gained."""
    if not any(path in homes for path in moves.old):
        return {}
    return _Search(moves, homes).lines()


class _Search:
    """`Moves` pairs whole definitions. This adds the parts that were taken out of them."""

    def __init__(self, moves: Moves, homes: Collection[str]) -> None:
        self._moves, self._homes = moves, homes
        self._before = [old for old in moves.before if old.path in homes]
        self._successors = {moves.pairs[old] for old in self._before if old in moves.pairs}
        self._successors |= {new for new in moves.after if new.path in homes}
        self._paths = list(filter(self._may_receive, moves.new))
        self._others = [
            new for new in moves.after if new.path in self._paths and new not in self._successors
        ]

    def lines(self) -> Lines:
        moves, received = self._moves, {*self._successors, *self._parts(), *self._helpers()}
        paths = {definition.path for definition in received}
        paths |= {new for old, new in moves.files.items() if old in self._homes}
        paths |= {*self._in_package(), *self._possible_rewrites()}
        paths |= {path for path in self._paths if self._gained_lines(path) & self._lost_lines}
        return {
            path: frozenset(self._new_line_numbers(path, received))
            for path in sorted(paths)
            if path in moves.new and path not in self._homes
        }

    def _may_receive(self, path: str) -> bool:
        """Tests often resemble the code that they test, so they count only if it names them."""
        if path in self._homes:
            return False
        if not is_test_path(path) or any(map(is_test_path, self._homes)):
            return True
        texts = (source.text for home, source in self._moves.new.items() if home in self._homes)
        return posixpath.splitext(posixpath.basename(path))[0] in _names(texts)

    def _in_package(self) -> Iterator[str]:
        """The new files in a folder that has the name of a module, such as `models/`."""
        folders = tuple(f"{posixpath.splitext(home)[0]}/" for home in self._homes)
        for path in self._paths:
            if path.startswith(folders) and not self._earlier_source(path):
                yield path

    def _parts(self) -> Iterator[Definition]:
        """The definitions that gained about what one of ours lost."""
        pairs, origins = self._moves.pairs, self._moves.origins
        losses = [_words_beyond(old, pairs.get(old)) for old in self._before]
        losses = [lost for lost in losses if lost.total() >= DISTINCTIVE]
        for new in self._others:
            gained = _words_beyond(new, origins.get(new))
            if any(_overlap(lost, gained) >= SIMILAR_BODY for lost in losses):
                yield new

    def _helpers(self) -> Iterator[Definition]:
        """The new definitions that ours began to use as they shrank, and those that these use."""
        names: set[str] = set()
        for old in self._before:
            new = self._moves.pairs.get(old)
            if new and new.words.total() < old.words.total():
                names.update(_names([new.node.text()]) - _names([old.node.text()]))
        unused = [new for new in self._others if new not in self._moves.origins]
        while used := [new for new in unused if new.short_name in names]:
            yield from used
            names.update(_names(new.node.text() for new in used))
            unused = [new for new in unused if new not in used]

    def _possible_rewrites(self) -> Iterator[str]:
        """The files whose new code is large enough to be a definition that is otherwise gone."""
        lost = _all_words(self._before)
        lost -= _all_words(self._successors)
        sizes = [
            old.words.total()
            for old in self._before
            if old not in self._moves.pairs
            and old.words.total() >= DISTINCTIVE
            and 2 * (old.words & lost).total() >= old.words.total()
        ]
        added = defaultdict(list)
        for new in self._others:
            if new not in self._moves.origins:
                added[new.path].append(new)
        for path, definitions in added.items():
            if sizes and 2 * _all_words(definitions).total() >= min(sizes):
                yield path

    @functools.cached_property
    def _lost_lines(self) -> Counter[str]:
        """The lines that left our files other than inside a definition that was matched."""
        lost: Counter[str] = Counter()
        for path, source in self._moves.old.items():
            if path in self._homes:
                lost += _statement_lines(source)
        for path, source in self._moves.new.items():
            if path in self._homes:
                lost -= _statement_lines(source)
        for new in _outermost(self._successors):
            if new.path not in self._homes:
                lost -= Counter(map(_squeezed, new.source.lines[new.first_line - 1 : new.end_line]))
        return lost

    def _gained_lines(self, path: str) -> Counter[str]:
        earlier = self._earlier_source(path)
        had = _statement_lines(earlier) if earlier else Counter()
        return _statement_lines(self._moves.new[path]) - had

    def _earlier_source(self, path: str) -> Source | None:
        """The file as the base has it, unless it is new or was one of ours."""
        was = self._moves.file_origins.get(path, path)
        return None if was in self._homes else self._moves.old.get(was)

    def _new_line_numbers(self, path: str, received: set[Definition]) -> Iterator[int]:
        """A file's lines, less those that the base has outside our files."""
        moves = self._moves
        owners: dict[int, Definition] = {}
        for new in moves.after:
            if new.path == path:  # an inner definition comes later, and so wins
                owners |= dict.fromkeys(range(new.first_line, new.end_line + 1), new)
        earlier = self._earlier_source(path)
        had = Counter(map(_squeezed, earlier.lines if earlier else ()))
        for number, line in enumerate(map(_squeezed, moves.new[path].lines), 1):
            owner = owners.get(number)
            if owner and (owner in self._successors or owner not in moves.origins):
                yield number
            elif had[line] > 0:
                had[line] -= 1
            elif not owner or owner in received or self._lost_lines[line]:
                yield number


def _outermost(definitions: Collection[Definition]) -> list[Definition]:
    chosen = set(definitions)
    return [definition for definition in definitions if definition.owner not in chosen]


def _all_words(definitions: Collection[Definition]) -> Counter[str]:
    words: Counter[str] = Counter()
    for definition in _outermost(definitions):
        words.update(definition.words)
    return words


def _words_beyond(definition: Definition, other: Definition | None) -> Counter[str]:
    return definition.words - other.words if other else definition.words


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())


def _names(texts: Iterable[str]) -> Counter[str]:
    return Counter(name for text in texts for name in re.findall(r"\w+", text))


def _squeezed(line: str) -> str:
    return "".join(line.split())


@functools.lru_cache(maxsize=256)
def _statement_lines(source: Source) -> Counter[str]:
    """The lines that say enough to be recognised in another file, apart from imports."""
    imports, found = import_lines(source), Counter[str]()
    for number, line in enumerate(source.lines, 1):
        size = _names([line]).total()
        if number not in imports and (size > 2 or (size > 1 and "(" in line)):
            found[_squeezed(line)] += 1
    return found
