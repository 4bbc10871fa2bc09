"""Small faults to put into a function, to see which of them a test notices."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from haltwright.model.text import one_line
from haltwright.source.definitions import Definition
from haltwright.source.expressions import is_docstring
from haltwright.source.languages import Language
from haltwright.source.syntax import Replacement, line_of

_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "*",
    "+=": "-=",
    "-=": "+=",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "and": "or",
    "or": "and",
    "&&": "||",
    "||": "&&",
    "not": "",
    "!": "",
    "in": "not in",
    "not in": "in",
    "is": "is not",
    "is not": "is",
}
_FLIPS = {"True": "False", "False": "True", "true": "false", "false": "true"}


@dataclass(frozen=True)
class Mutant:
    """One fault. Two are equal if they make the same edit to the same line, in any tree."""

    code: str
    column: int
    replacement: str
    definition: Definition = field(compare=False)
    node: SgNode = field(compare=False)

    @property
    def content(self) -> bytes:
        return self.definition.source.rewrite([Replacement.of(self.node, self.replacement)])

    def __str__(self) -> str:
        original = one_line(self.node.text(), 30)
        effect = f"to `{one_line(self.replacement, 30)}`" if self.replacement else "dropped"
        return f"`{original}` {effect} at {self.definition.path}:{line_of(self.node)}"


def mutants(definition: Definition) -> Iterator[Mutant]:
    stack = [definition.body] if definition.body else []
    while stack:
        node = stack.pop()
        if node.kind() not in definition.grammar.unmutated:
            stack += reversed(node.children())
        if (replacement := _replacement(node, definition.language)) is not None:
            line, column = definition.source.lines[line_of(node) - 1], node.range().start.column
            indent = len(line) - len(line.lstrip())
            yield Mutant(line.strip(), column - indent, replacement, definition, node)


def _replacement(node: SgNode, language: Language) -> str | None:
    """The faulty text that can take a node's place, if there is one."""
    kind, parent, grammar = node.kind(), node.parent(), language.grammar
    if not node.is_named() and parent and parent.kind() in grammar.operations:
        return _SWAPS.get(kind)
    if kind in grammar.raises:
        return language.vocabulary.empty_statement
    if not node.is_leaf():
        return None
    text = node.text()
    if parent and parent.kind() in grammar.strings and kind.endswith(("content", "fragment")):
        return None if is_docstring(parent) else f"x{text}"
    return str(int(text) + 1) if text.isdecimal() else _FLIPS.get(text)
