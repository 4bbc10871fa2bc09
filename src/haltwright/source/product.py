"""Searches the product code in some files of one tree, leaving out their inline tests."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, starmap

from ast_grep_py import SgNode

from haltwright.source.definitions import Definition, definition_at, definitions
from haltwright.source.grammar import Grammar, Kinds
from haltwright.source.languages import Language
from haltwright.source.syntax import Source, line_of
from haltwright.source.tokens import tokens, words

_CONTEXT = 80  # the characters before a name that can show it to be a definition


@dataclass(frozen=True)
class Site:
    """A node, with the file that holds it."""

    path: str
    source: Source
    node: SgNode

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def language(self) -> Language:
        return self.source.language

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
        found = chain.from_iterable(starmap(definitions, self.sources.items()))
        return [definition for definition in found if not definition.is_test]

    @functools.cached_property
    def functions(self) -> dict[str, list[Definition]]:
        """The functions, by short name."""
        found = defaultdict(list)
        for definition in self.definitions:
            if definition.is_function:
                found[definition.short_name].append(definition)
        return dict(found)

    @functools.cached_property
    def words(self) -> Counter[str]:
        """How often each word is written, comments aside."""
        return Counter(word for source in self.sources.values() for word in _words(source))

    def sites(self, kinds: Callable[[Grammar], Kinds]) -> Iterator[Site]:
        """The nodes of the kinds that `kinds` picks from each file's grammar."""
        for path, source in self.sources.items():
            tests = [found for found in definitions(path, source) if found.is_test]
            for node in source.nodes(*kinds(source.language.grammar)):
                if not any(test.line <= line_of(node) <= test.end_line for test in tests):
                    yield Site(path, source, node)


def defined_in(sources: Mapping[str, Source], name: str) -> Iterator[Definition]:
    """A name's definitions, except inline tests. A file that only uses it is seldom parsed."""
    for path, source in sources.items():
        if _may_define(source, name):
            named = (found for found in definitions(path, source) if found.short_name == name)
            yield from (definition for definition in named if not definition.is_test)


def _may_define(source: Source, name: str) -> bool:
    """A quick test that reads only the lines that hold the name."""
    text = source.text
    spelling = re.compile(source.language.vocabulary.definition)
    for found in re.finditer(rf"{re.escape(name)}\b", text):
        before = text[max(0, found.start() - _CONTEXT) : found.start()].rpartition("\n")[2]
        if spelling.search(f"{before}@{text[found.end() : found.end() + 4]}"):
            return True
    return False


@functools.lru_cache(maxsize=512)
def _words(source: Source) -> tuple[str, ...]:
    return words(tokens(source.root))
