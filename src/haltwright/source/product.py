"""The product code in some files of one tree: all that is not a test."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.definitions import Definition, definition_at, definitions
from haltwright.source.grammar import Grammar, Kinds
from haltwright.source.syntax import Source, line_of
from haltwright.source.tokens import tokens, words

# A line that may define a name, which stands as `@`.
_PYTHON_DEFINITION = re.compile(r"\b(def|class|type)\s+@|(^|[=;:])\s*@\s*(:|=[^=])")
_DEFINITION = re.compile(r"(\b(?!(import|return|new|in)\b)\w+\s|[*)>\]{,]|^)\s*@|\.@\s*=[^=]")
_NEAR = 80


@dataclass(frozen=True)
class Site:
    """A node, and where it stands."""

    path: str
    source: Source
    node: SgNode

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def grammar(self) -> Grammar:
        return self.source.language.grammar

    @property
    def owner(self) -> Definition | None:
        return definition_at(self.path, self.source, self.line)


class Product:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    @functools.cached_property
    def definitions(self) -> list[Definition]:
        return [it for item in self.sources.items() for it in definitions(*item) if not it.is_test]

    @functools.cached_property
    def functions(self) -> dict[str, list[Definition]]:
        """By short name."""
        found = defaultdict(list)
        for symbol in self.definitions:
            if symbol.is_function:
                found[symbol.short_name].append(symbol)
        return dict(found)

    @functools.cached_property
    def words(self) -> Counter[str]:
        """How often each word is written, comments aside."""
        return Counter(word for source in self.sources.values() for word in _words(source))

    def sites(self, kinds: Callable[[Grammar], Kinds]) -> Iterator[Site]:
        for path, source in self.sources.items():
            tests = [
                range(it.line, it.end_line + 1) for it in definitions(path, source) if it.is_test
            ]
            for node in source.nodes(*kinds(source.language.grammar)):
                if not any(line_of(node) in lines for lines in tests):
                    yield Site(path, source, node)


def defined_in(sources: Mapping[str, Source], name: str) -> Iterator[Definition]:
    """A name's definitions, except inline tests. A file that only uses it is seldom parsed."""
    for path, source in sources.items():
        if _may_define(source, name):
            named = (it for it in definitions(path, source) if it.short_name == name)
            yield from (definition for definition in named if not definition.is_test)


def _may_define(source: Source, name: str) -> bool:
    """Only the lines that hold the name are looked at, which is what makes it fast."""
    text = source.text
    spelling = _PYTHON_DEFINITION if source.language.name == "python" else _DEFINITION
    for found in re.finditer(rf"{re.escape(name)}\b", text):
        before = text[max(0, found.start() - _NEAR) : found.start()].rpartition("\n")[2]
        if spelling.search(f"{before}@{text[found.end() : found.end() + 4]}"):
            return True
    return False


@functools.lru_cache(maxsize=512)
def _words(source: Source) -> tuple[str, ...]:
    return words(tokens(source.root))
