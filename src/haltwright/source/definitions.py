"""The functions, types and named values that a file defines."""

import functools
import itertools
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ast_grep_py import SgNode

from haltwright.source.expressions import callee
from haltwright.source.grammar import Grammar, Vocabulary, child_of_kind, parts
from haltwright.source.languages import Language
from haltwright.source.languages.code_reader import Parameter
from haltwright.source.syntax import Source, line_of, nodes
from haltwright.source.tokens import Tokens, anonymize, tokens, words

Kind = Literal["function", "type", "value"]
_ANONYMOUS = "<anonymous>"


@dataclass(frozen=True, eq=False)
class Definition:
    path: str
    source: Source
    node: SgNode
    name: str  # qualified within its file, as in `Parser.parse`
    kind: Kind
    owner: "Definition | None"  # the nearest named definition around it

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def language(self) -> Language:
        return self.source.language

    @property
    def grammar(self) -> Grammar:
        return self.language.grammar

    @property
    def vocabulary(self) -> Vocabulary:
        return self.language.vocabulary

    @functools.cached_property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def first_line(self) -> int:
        """Where it starts, with its decorators."""
        return min(map(line_of, (self.node, *self.decorators)))

    @functools.cached_property
    def end_line(self) -> int:
        return self.node.range().end.line + 1

    @property
    def is_function(self) -> bool:
        return self.kind == "function"

    @property
    def is_constructor(self) -> bool:
        return self.short_name == self.language.api.constructor

    @property
    def is_local(self) -> bool:
        return bool(self.owner and (self.owner.is_function or self.owner.is_local))

    @functools.cached_property
    def is_public(self) -> bool:
        if self.is_local or (self.owner and not self.owner.is_public):
            return False
        reader = self.language.definitions
        return reader.is_public(self.node, self.short_name, is_member=self.owner is not None)

    @functools.cached_property
    def is_test(self) -> bool:
        """Whether it is marked as test code, though it may be in a product file."""
        is_marked = any(map(self.language.definitions.marks_test, self.decorator_texts))
        return is_marked or bool(self.owner and self.owner.is_test)

    @functools.cached_property
    def function_node(self) -> SgNode:
        """The anonymous function that it names, or else its own node."""
        return _named_lambda(self.node, self.grammar) or self.node

    @functools.cached_property
    def body(self) -> SgNode | None:
        node = self.function_node
        body = node.field("body") or _value(node)
        return body if body or self.is_function else node.field("type")

    @functools.cached_property
    def heading(self) -> str:
        """Its text up to its body."""
        if not self.body:
            return self.node.text().partition("\n")[0]
        return self.source.text[self.node.range().start.index : self.body.range().start.index]

    @functools.cached_property
    def members(self) -> list["Definition"]:
        """The named definitions directly inside it."""
        return [found for found in definitions(self.path, self.source) if found.owner is self]

    @functools.cached_property
    def bases(self) -> list[str]:
        return self.language.definitions.bases(self.node) if self.kind == "type" else []

    @functools.cached_property
    def decorators(self) -> list[SgNode]:
        kinds, before = self.grammar.decorators, []
        node = self.node.prev() if kinds else None
        while node and (node.kind() in (*kinds, *self.grammar.comments) or not node.is_named()):
            before.append(node)
            node = node.prev()
        inside = [*self.node.children(), *parts(child_of_kind(self.node, "modifiers"))]
        return [node for node in (*before, *inside) if node.kind() in kinds]

    @property
    def decorator_texts(self) -> list[str]:
        return [node.text() for node in self.decorators]

    @functools.cached_property
    def parameters(self) -> list[Parameter]:
        return self.language.definitions.parameters(self.function_node) if self.is_function else []

    @functools.cached_property
    def passed_parameters(self) -> list[Parameter]:
        """The parameters that a caller passes, which a method's own object is not."""
        listed, reader = self.parameters, self.language.definitions
        is_method = self.owner is not None and self.owner.kind == "type"
        if is_method and listed and reader.lists_receiver(listed[0], self.decorator_texts):
            return listed[1:]
        return listed

    @functools.cached_property
    def locals(self) -> frozenset[str]:
        """The names of its parameters and variables."""
        names = {parameter.name for parameter in self.parameters}
        bindings = self.grammar.bindings
        for node in nodes(self.body, list(bindings)) if self.body and self.is_function else ():
            target = node.field(bindings[node.kind()])
            if target and not re.search(r"[.\[]", target.text()):
                names.update(re.findall(r"\w+", target.text()))
        return frozenset(names)

    @functools.cached_property
    def complexity(self) -> int:
        """One, plus its branches, without those of the functions inside it."""
        count, stack = 1, self.function_node.children()
        while stack:
            node = stack.pop()
            if node.kind() not in self.grammar.functions:
                count += node.kind() in self.grammar.branches
                stack += node.children()
        return count

    @functools.cached_property
    def table_entries(self) -> list[SgNode]:
        """The entries of a value that is a table of data, and those of the tables inside it."""
        body, grammar, vocabulary = self.body, self.grammar, self.vocabulary
        if self.kind != "value" or not body or nodes(body, grammar.functions):
            return []
        if re.fullmatch(vocabulary.name_lists, self.short_name):
            return []
        entries = []
        for call in nodes(body, grammar.calls):
            if re.fullmatch(vocabulary.table_calls, callee(call, grammar)):
                entries += [node for node in parts(call.field("arguments")) if node.field("name")]
        return entries + [entry for table in nodes(body, grammar.tables) for entry in parts(table)]

    @functools.cached_property
    def tokens(self) -> Tokens:
        return tokens(self.body)

    @functools.cached_property
    def shape(self) -> Tokens:
        """The tokens of its body, with its own name and its locals replaced by numbers."""
        return anonymize(self.tokens, self.locals | {self.short_name})

    @functools.cached_property
    def words(self) -> Counter[str]:
        """The words of its body, apart from its own name and its locals."""
        return Counter(word for word in words(self.shape) if not re.fullmatch(r"\$\d+", word))

    @functools.cached_property
    def features(self) -> frozenset[object]:
        """Its body's words and pairs of words, by which an edited copy is recognized."""
        written = ["$" if word.startswith("$") else word for word in words(self.shape)]
        return frozenset([*written, *itertools.pairwise(written)])


@functools.lru_cache(maxsize=512)
def definitions(path: str, source: Source) -> list[Definition]:
    """The named definitions, in the order in which they start. Local variables are left out."""
    return [found for found in _read(path, source) if found.short_name != _ANONYMOUS]


@functools.lru_cache(maxsize=512)
def scopes(path: str, source: Source) -> list[Definition]:
    """The functions and the containers, such as classes, with those that have no name."""
    grammar = source.language.grammar
    kinds = (*grammar.functions, *grammar.containers)
    return [found for found in _read(path, source) if found.function_node.kind() in kinds]


def definition_at(path: str, source: Source, line: int) -> Definition | None:
    """The innermost named definition that holds a line."""
    return _innermost(definitions(path, source), line)


def scope_at(path: str, source: Source, line: int) -> Definition | None:
    """The innermost function or container that holds a line."""
    return _innermost(scopes(path, source), line)


def _innermost(candidates: list[Definition], line: int) -> Definition | None:
    holders = (found for found in reversed(candidates) if found.line <= line <= found.end_line)
    return next(holders, None)


@functools.lru_cache(maxsize=512)
def _read(path: str, source: Source) -> list[Definition]:
    grammar = source.language.grammar
    kinds = (*grammar.functions, *grammar.containers, *grammar.types, *grammar.values)
    found: list[Definition] = []
    # Where each enclosing node ends, and its definition if it has a name.
    enclosing: list[tuple[int, Definition | None]] = []
    for node in source.nodes(*kinds):
        span = node.range()
        while enclosing and enclosing[-1][0] <= span.start.index:
            enclosing.pop()
        owner = next((outer for _, outer in reversed(enclosing) if outer), None)
        if owner and owner.function_node.range() == span:
            continue  # the lambda that its owner names
        kind, name = _kind(node, grammar), source.language.definitions.name(node)
        in_function = bool(enclosing) and (not enclosing[-1][1] or enclosing[-1][1].is_function)
        if kind == "value" and (in_function or not name):
            continue
        if owner and owner.kind == kind == "value":  # `a = b = 1`
            owner = owner.owner
        prefix = f"{owner.name}." if owner else ""
        definition = Definition(path, source, node, prefix + (name or _ANONYMOUS), kind, owner)
        if name or node.kind() not in grammar.values:
            found.append(definition)
        enclosing.append((span.end.index, definition if name else None))
    return found


def _kind(node: SgNode, grammar: Grammar) -> Kind:
    if node.kind() in grammar.values:
        return "function" if _named_lambda(node, grammar) else "value"
    return "function" if node.kind() in grammar.functions else "type"


def _named_lambda(node: SgNode, grammar: Grammar) -> SgNode | None:
    value = _value(node)
    return value if value and value.kind() in grammar.lambdas else None


def _value(node: SgNode) -> SgNode | None:
    return node.field("value") or node.field("right")
