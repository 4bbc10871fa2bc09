"""Code as a sequence of tokens that formatting and comments do not change."""

import itertools
import re
from collections.abc import Collection, Iterable, Sequence

from ast_grep_py import SgNode

from haltwright.source.grammar import is_comment

Tokens = tuple[str, ...]

_MARK = "\0"  # starts a token that stands for structure, and not for anything written
# A node does not know its language, so these go by the names that tree-sitter's grammars share.
_LAYOUT = frozenset([*",;()\"'`", "string_end", "line_continuation"])
_TRANSPARENT = ("parenthesized_expression", "formal_parameters", "concatenated_string")
_TEXT = re.compile(
    r"string_(content|fragment)|.*string_literal_content|rune_literal|char.*_literal"
)


def tokens(node: SgNode | None) -> Tokens:
    """A node's tokens, which are equal for two pieces of code only if their syntax trees are."""
    found: list[str] = []
    stack: list[SgNode | None] = [node] if node else []
    while stack:
        if (current := stack.pop()) is None:
            found.append(_MARK)
            continue
        kind = current.kind()
        if kind in _LAYOUT or is_comment(current):
            continue
        if kind == "string_start":
            if prefix := current.text().lower().strip("\"'u"):
                found.append(prefix)
        elif _TEXT.fullmatch(kind):
            found.append('"' + re.sub(r"""\\(["'])""", r"\1", current.text()))
        elif not (children := current.children()):
            if kind not in _TRANSPARENT:
                found.append(current.text())
        else:
            if kind not in _TRANSPARENT:
                found.append(_MARK + kind)
                stack.append(None)
            stack += reversed(children)
    return tuple(found)


def words(sequence: Iterable[str]) -> Tokens:
    """The tokens that were written: names, keywords, operators and literals."""
    return tuple(token for token in sequence if not token.startswith(_MARK))


def anonymize(sequence: Sequence[str], names: Collection[str]) -> Tokens:
    """Replaces these names by numbers in order of appearance, except after a dot."""
    numbers: dict[str, str] = {}
    return tuple(
        numbers.setdefault(token, f"${len(numbers)}") if token in names and last != "." else token
        for last, token in itertools.pairwise(["", *sequence])
    )


def overlap(one: frozenset[object], other: frozenset[object]) -> float:
    """The similarity of two sets, from 0 for nothing in common to 1 for equal sets."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0
