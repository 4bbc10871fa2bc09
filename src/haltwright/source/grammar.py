"""The kinds of syntax node that the guards ask about. Each language fills in this table."""

from dataclasses import dataclass

from ast_grep_py import SgNode

Kinds = tuple[str, ...]


@dataclass(frozen=True)
class Grammar:
    """Kinds are tree-sitter's node names."""

    functions: Kinds
    containers: Kinds  # what qualifies the name of a definition inside it
    branches: Kinds
    comments: Kinds
    strings: Kinds
    numbers: Kinds
    calls: Kinds
    imports: Kinds
    types: Kinds  # named types, beside the containers
    values: Kinds  # what binds a name to a value
    tables: Kinds
    comparisons: Kinds
    conditionals: Kinds
    cases: Kinds  # what chooses by value: an arm of a switch, an entry of a map
    callee: tuple[str, ...] = ("function",)  # the fields of a call that name what it calls
    decorators: Kinds = ()
    raises: Kinds = ()
    raising_calls: str = "(?!)"  # the calls that stand in for a `raise`
    handlers: Kinds = ()


def is_comment(node: SgNode) -> bool:
    """A comment, or a string that stands as a statement, which is how Python writes one."""
    kind = node.kind()
    if kind == "expression_statement":
        return [child.kind() for child in node.children()] == ["string"]
    return kind.endswith("comment")


def parts(node: SgNode | None) -> list[SgNode]:
    """A node's children, without punctuation and comments."""
    children = node.children() if node else []
    return [child for child in children if child.is_named() and not is_comment(child)]
