"""Whether a change touches the code that a test runs, going by who mentions whom."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changed_files import is_subject, is_test_side
from haltwright.source.definitions import Definition, definitions
from haltwright.source.languages import language_of
from haltwright.source.paths import is_documentation
from haltwright.source.product import defined_in
from haltwright.source.syntax import Source, sources
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.lowering import lowered
from haltwright.source.testcode.scopes import Rename
from haltwright.source.testcode.terms import Term

# Through these a test runs code that it does not name.
_INDIRECT = re.compile(
    r".*[Cc]lient|subprocess|Popen|call_command|invoke|\w*[Rr]unner|fetch|(super)?request|httptest"
    r"|ServeHTTP|exec\w*|spawn\w*|Command|import_module|runpy|getattr|reverse"
)
_TOOLING = re.compile(r"\.(toml|cfg|ini|lock|md|rst)$|(^|/)(\.|package(-lock)?\.json|requirements)")
_WORD = re.compile(r"[\w$]+")
_MOST_FILES = 300


class Reach:
    def __init__(self, change: Change, rename: Rename) -> None:
        self._change, self._rename = change, rename
        self.exists = functools.cache(self._exists)
        self._paths = [
            p for p in change.files if not is_test_side(self._change, p) and not is_documentation(p)
        ]

    def touches(self, test: Test) -> bool:
        """In doubt it says yes, which sends a change to review rather than refusing it."""
        if not self.edited:
            return False
        named = test.whole.texts("name", "member", "foreign")
        if test.whole.texts("module") or any(map(_INDIRECT.fullmatch, named)):
            return True
        if not any(self.exists(name) for name in test.whole.texts("name")):
            return True
        return self._affected is None or not self._affected.isdisjoint(test.subjects)

    def _exists(self, name: str) -> bool:
        return any(self.definitions(name))

    def definitions(self, name: str) -> Iterator[Definition]:
        """The head's product code of this name."""
        holders = {path: self._sources[path] for path in self._mentions.get(name, ())}
        return (it for it in defined_in(holders, name) if not it.is_local)

    @functools.cached_property
    def removed(self) -> set[str]:
        """The names that the product defined, and no longer does."""
        moves = self._change.moves
        gone = {
            it.short_name
            for it in moves.before
            if is_subject(self._change, it) and it not in moves.pairs
        }
        return {name for name in gone if not self.exists(name)}

    @functools.cached_property
    def edited(self) -> set[str]:
        """The names whose definitions differ by more than layout, comments and renames."""
        change, names = self._change, set()
        old, new = (self._meanings(side) for side in (change.old, change.new))
        for name in old.keys() | new.keys():
            if old.get(name) != new.get(name):
                names.add(name)
        data = (path for path in self._paths if not language_of(path) and not _TOOLING.search(path))
        return names | {posixpath.basename(path).partition(".")[0] for path in data}

    def _meanings(self, side: dict[str, Source]) -> dict[str, set[Term]]:
        found: dict[str, set[Term]] = defaultdict(set)
        for path in (path for path in self._paths if path in side):
            try:
                _collect(lowered(side[path]).renamed(self._rename), found)
            except RecursionError:  # too deeply nested to compare, so all of it may have changed
                for symbol in definitions(path, side[path]):
                    found[symbol.short_name].add(Term("local", side[path].text))
        return found

    @functools.cached_property
    def _affected(self) -> set[str] | None:
        """The edited names, and all that lead to them. None if that is too much to follow."""
        names, fresh, read = set(self.edited), set(self.edited), set[str]()
        while fresh:
            paths = {path for name in fresh for path in self._mentions.get(name, ())}
            if len(read := read | paths) > _MOST_FILES:
                return None
            users = (it for path in paths for it in self._symbols(path) if _uses(it, fresh))
            fresh = {name for it in users for name in _ways_to(it)} - names
            names |= fresh
        return names

    def _symbols(self, path: str) -> list[Definition]:
        return [
            found
            for found in definitions(path, self._sources[path])
            if is_subject(self._change, found)
        ]

    @functools.cached_property
    def _sources(self) -> dict[str, Source]:
        """All of the product, of which little is ever parsed."""
        head = self._change.head
        return dict(
            sources(head, (path for path in head.files if not is_test_side(self._change, path)))
        )

    @functools.cached_property
    def _mentions(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, source in self._sources.items():
            for word in set(_WORD.findall(source.text)):
                found[word].append(path)
        return found


def _collect(block: Term, found: dict[str, set[Term]]) -> None:
    """What each name is defined as. A loose statement counts toward every name beside it."""
    loose, names = [], []
    for statement in block.parts:
        if statement.kind == "class" and not _is_for_tests(statement):
            _collect(statement.parts[1], found)
            found[statement.text].add(statement.having(statement.parts[::2]))
            names.append(statement.text)
        elif statement.kind == "function" and not _is_for_tests(statement):
            found[statement.text].add(statement)
            names.append(statement.text)
        elif statement.kind == "assign" and statement.parts[0].kind == "name":
            if not statement.texts("import"):
                found[statement.parts[0].text].add(statement)
        elif statement.kind not in ("class", "function", "export_clause"):
            loose.append(statement)
    for statement in loose:
        for name in [*names, *statement.texts("name", "member", "function")]:
            found[name].add(statement)


def _is_for_tests(definition: Term) -> bool:
    return "test" in definition.parts[2].texts("name")


def _uses(symbol: Definition, names: set[str]) -> bool:
    if symbol.kind == "type":  # its methods answer for themselves
        return not names.isdisjoint(_WORD.findall(symbol.node.text().partition("\n")[0]))
    written = " ".join(node.text() for node in (symbol.node, *symbol.decorators))
    return not names.isdisjoint(_WORD.findall(written))


def _ways_to(symbol: Definition) -> set[str]:
    """The names through which a definition gets to run. Nobody names a constructor or a handler."""
    names = {symbol.short_name}
    names |= {word for node in symbol.decorators for word in _WORD.findall(node.text())[:1]}
    owner = symbol.owner
    if owner and (
        symbol.short_name.startswith(("__", "constructor"))
        or not symbol.is_function
        or re.search(r"\(\w|extends|implements| for ", owner.node.text().partition("\n")[0])
    ):
        names.add(owner.short_name)
    return names - {"__init__", "constructor", "property", "staticmethod", "classmethod"}
