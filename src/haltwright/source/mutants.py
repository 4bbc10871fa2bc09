"""Small faults to put into a function, to see which of them a test notices."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from haltwright.model.text import one_line
from haltwright.source.definitions import Definition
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
_OPERATIONS = ("operator", "binary_expression", "unary_expression", "augmented_assignment")


@dataclass(frozen=True)
class Mutant:
    """Two are equal if they do the same to the same line, in whichever tree."""

    code: str
    column: int
    replacement: str
    symbol: Definition = field(compare=False)
    node: SgNode = field(compare=False)

    @property
    def content(self) -> bytes:
        return self.symbol.source.rewrite([Replacement.of(self.node, self.replacement)])

    def __str__(self) -> str:
        was = one_line(self.node.text(), 30)
        does = f"to `{one_line(self.replacement, 30)}`" if self.replacement else "dropped"
        return f"`{was}` {does} at {self.symbol.path}:{line_of(self.node)}"


def mutants(symbol: Definition) -> Iterator[Mutant]:
    stack = [symbol.body] if symbol.body else []
    while stack:
        node = stack.pop()
        if node.kind() != "raise_statement":  # the wording of an error is seldom tested
            stack += reversed(node.children())
        if (replacement := _fault(node)) is not None:
            line, column = symbol.source.lines[line_of(node) - 1], node.range().start.column
            indent = len(line) - len(line.lstrip())
            yield Mutant(line.strip(), column - indent, replacement, symbol, node)


def _fault(node: SgNode) -> str | None:
    kind, parent = node.kind(), node.parent()
    if not node.is_named() and parent and parent.kind().endswith(_OPERATIONS):
        return _SWAPS.get(kind)
    if kind in ("raise_statement", "throw_statement"):
        return "pass" if kind == "raise_statement" else ";"
    if not node.is_leaf():
        return None
    if kind in ("string_content", "string_fragment", "interpreted_string_literal_content"):
        is_docstring = parent and parent.ancestors()[0].kind() == "expression_statement"
        return None if is_docstring else f"x{node.text()}"
    text = node.text()
    return str(int(text) + 1) if text.isdecimal() else _FLIPS.get(text)
