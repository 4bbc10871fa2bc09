"""The functions, types and named values of a file, as far as a change can be judged by them."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.grammar import Grammar, parts
from haltwright.source.signatures import Parameter, parameters
from haltwright.source.syntax import Source, field_text, line_of, nodes
from haltwright.source.tokens import Tokens, anonymous, tokens, words

_ANONYMOUS = "<anonymous>"
_LAMBDAS = ("lambda", "arrow_function", "function_expression")
# Where a name is bound inside a function: the kind of the parent, and its field.
_BINDINGS = {
    **dict.fromkeys(["assignment", "for_statement", "for_in_clause", "for_in_statement"], "left"),
    **dict.fromkeys(["short_var_declaration", "range_clause"], "left"),
    **dict.fromkeys(["variable_declarator", "named_expression", "enhanced_for_statement"], "name"),
    **dict.fromkeys(["let_declaration", "for_expression"], "pattern"),
    "as_pattern": "alias",
}


@dataclass(frozen=True, eq=False)
class Definition:
    path: str
    source: Source
    node: SgNode
    name: str  # qualified within its file, as in `Parser.parse`
    kind: str  # function, type or value
    owner: "Definition | None"

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def grammar(self) -> Grammar:
        return self.source.language.grammar

    @functools.cached_property
    def line(self) -> int:
        return line_of(self.node)

    @functools.cached_property
    def end_line(self) -> int:
        return self.node.range().end.line + 1

    @property
    def is_local(self) -> bool:
        return bool(self.owner and (self.owner.kind == "function" or self.owner.is_local))

    @functools.cached_property
    def function_node(self) -> SgNode:
        """Its own node, or the anonymous function that it names."""
        value = _value(self.node)
        return value if value and value.kind() in _LAMBDAS else self.node

    @functools.cached_property
    def body(self) -> SgNode | None:
        node = self.function_node
        return (
            node.field("body") or _value(node) or (None if self.is_function else node.field("type"))
        )

    @property
    def is_function(self) -> bool:
        return self.kind == "function"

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
    def parameters(self) -> list[Parameter]:
        return parameters(self.function_node) if self.is_function else []

    @functools.cached_property
    def locals(self) -> frozenset[str]:
        names = {parameter.name for parameter in self.parameters}
        stack = [self.body] if self.body and self.is_function else []
        while stack:
            node = stack.pop()
            stack += node.children()
            if (field := _BINDINGS.get(node.kind())) and (target := node.field(field)):
                spelled = target.text()
                names.update([] if re.search(r"[.\[]", spelled) else re.findall(r"\w+", spelled))
        return frozenset(names)

    @functools.cached_property
    def tokens(self) -> Tokens:
        return tokens(self.body)

    @functools.cached_property
    def words(self) -> Counter[str]:
        """What its body says, apart from the names of its locals."""
        return Counter(word for word in words(self.shape) if not re.fullmatch(r"\$\d+", word))

    @functools.cached_property
    def shape(self) -> Tokens:
        """Its body, whatever it and its locals are called."""
        return anonymous(self.tokens, self.locals | {self.short_name})

    @functools.cached_property
    def features(self) -> frozenset[object]:
        """Its body's words and pairs of words, by which an edited copy is known."""
        written = ["$" if word.startswith("$") else word for word in words(self.shape)]
        return frozenset([*written, *itertools.pairwise(written)])

    @functools.cached_property
    def decorators(self) -> list[SgNode]:
        kinds = self.grammar.decorators
        inside = [*self.node.children(), *parts(_child(self.node, "modifiers"))]
        before = itertools.takewhile(
            lambda node: node.kind() in (*kinds, *self.grammar.comments, "export", "default"),
            _preceding(self.node),
        )
        return [node for node in (*before, *inside) if node.kind() in kinds]

    @functools.cached_property
    def is_test(self) -> bool:
        """Whether it is test code in a product file, which is where Rust keeps it."""
        marks = self.decorators if self.source.language.name == "rust" else []
        marked = any(re.search(r"\[([\w:]*test|cfg\((all\()?test)\b", it.text()) for it in marks)
        return marked or bool(self.owner and self.owner.is_test)

    @functools.cached_property
    def is_public(self) -> bool:
        if self.is_local or (self.owner and not self.owner.is_public):
            return False
        name, node = self.short_name, self.node
        match self.source.language.name:
            case "python":
                return not name.startswith("_") or (self.is_function and name.endswith("__"))
            case "go":
                return name[:1].isupper()
            case "rust":
                return node.kind() == "impl_item" or _modifier(node, "visibility_modifier") == "pub"
            case "java":
                declared = node.parent() if node.kind() == "variable_declarator" else node
                return bool(re.search("public|protected", _modifier(declared or node, "modifiers")))
        if self.owner:
            return name[0] not in "_#" and _modifier(node, "accessibility_modifier") != "private"
        listed = rf"(export\s*(default\s+|\{{[^}}]*)|exports\b[^;]*?)\b{re.escape(name)}\b"
        exported = any(parent.kind() == "export_statement" for parent in node.ancestors()[:2])
        return exported or bool(re.search(listed, self.source.text))


@functools.lru_cache(maxsize=512)
def definitions(path: str, source: Source) -> list[Definition]:
    """The named definitions, in the order in which they start. Local variables are left out."""
    return [found for found in _read(path, source) if found.short_name != _ANONYMOUS]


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
    language, grammar = source.language, source.language.grammar
    kinds = (
        *language.grammar.functions,
        *language.grammar.containers,
        *grammar.types,
        *grammar.values,
    )
    found: list[Definition] = []
    around: list[tuple[int, Definition | None]] = []
    for node in nodes(source.root, kinds):
        span = node.range()
        while around and around[-1][0] <= span.start.index:
            around.pop()
        owner = next((symbol for _, symbol in reversed(around) if symbol), None)
        if owner and owner.function_node.range() == span:
            continue
        kind, name = _kind(node, source), _name(node)
        in_function = bool(around) and (not around[-1][1] or around[-1][1].is_function)
        if kind == "value" and (in_function or not name):
            continue
        owner = owner.owner if owner and owner.kind == kind == "value" else owner  # `a = b = 1`
        prefix = f"{owner.name}." if owner else ""
        symbol = Definition(path, source, node, prefix + (name or _ANONYMOUS), kind, owner)
        if name or node.kind() not in grammar.values:
            found.append(symbol)
        around.append((span.end.index, symbol if name else None))
    return found


def _kind(node: SgNode, source: Source) -> str:
    if node.kind() in source.language.grammar.values:
        value = _value(node)
        return "function" if value and value.kind() in _LAMBDAS else "value"
    return "function" if node.kind() in source.language.grammar.functions else "type"


def _name(node: SgNode) -> str:
    parent = node.parent()
    if node.kind() in _LAMBDAS and parent and parent.kind() in ("assignment_expression", "pair"):
        name = (field_text(parent, "left") or field_text(parent, "key")).rpartition(".")[2]
    elif node.kind() == "impl_item":
        name = field_text(node, "type").partition("<")[0]
    else:
        name = field_text(node, "name") or field_text(node, "left") or field_text(node, "property")
    name = name.partition("[")[0] if node.kind() == "type_alias_statement" else name
    if not re.fullmatch(r"[#\w$]+", name):
        return ""
    receiver = re.search(r"(\w+)(\[.*\])?\s*\)$", field_text(node, "receiver"))
    return f"{receiver[1]}.{name}" if receiver else name


def _value(node: SgNode) -> SgNode | None:
    return node.field("value") or node.field("right")


def _child(node: SgNode, kind: str) -> SgNode | None:
    return next((child for child in node.children() if child.kind() == kind), None)


def _modifier(node: SgNode, kind: str) -> str:
    child = _child(node, kind)
    return child.text() if child else ""


def _preceding(node: SgNode) -> Iterator[SgNode]:
    while previous := node.prev():
        yield (node := previous)
