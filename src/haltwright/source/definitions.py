"""The functions and classes that a file defines."""

import functools
from collections import Counter
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.syntax import Source, field_text, line_of


@dataclass(frozen=True)
class Definition:
    name: str  # qualified within its file, as in `Parser.parse`
    line: int
    end_line: int
    is_function: bool
    complexity: int  # one, plus its own branches


@functools.lru_cache(maxsize=512)
def definitions(source: Source) -> list[Definition]:
    """In the order in which they start, so an outer one comes before those inside it."""
    language = source.language
    kinds = (*language.grammar.functions, *language.grammar.containers)
    branches: Counter[int] = Counter()
    for branch in source.nodes(*language.grammar.branches):
        if owners := _enclosing(branch, language.grammar.functions):
            branches[_start(owners[0])] += 1
    return [
        Definition(
            name=".".join(map(_name, [*reversed(_enclosing(node, kinds)), node])),
            line=line_of(node),
            end_line=node.range().end.line + 1,
            is_function=node.kind() in language.grammar.functions,
            complexity=1 + branches[_start(node)],
        )
        for node in source.nodes(*kinds)
    ]


def definition_at(source: Source, line: int) -> Definition | None:
    """The innermost definition that holds a line."""
    holding = [found for found in definitions(source) if found.line <= line <= found.end_line]
    return holding[-1] if holding else None


def _start(node: SgNode) -> int:
    return node.range().start.index


def _enclosing(node: SgNode, kinds: tuple[str, ...]) -> list[SgNode]:
    return [parent for parent in node.ancestors() if parent.kind() in kinds]


def _name(node: SgNode) -> str:
    parent = node.parent()
    if node.kind() == "impl_item":
        return field_text(node, "type")
    if parent and parent.kind() == "variable_declarator":
        return field_text(parent, "name")
    return field_text(node, "name") or "<anonymous>"
