"""Code as a sequence of tokens that formatting and comments do not change."""

import itertools
import re
from collections.abc import Collection, Iterable, Sequence

from ast_grep_py import SgNode

from haltwright.source.grammar import is_comment

Tokens = tuple[str, ...]

_MARK = "\0"  # starts a token that stands for structure, and not for anything written
_LAYOUT = frozenset([*",;()\"'`", "string_end", "line_continuation"])
_TRANSPARENT = ("parenthesized_expression", "formal_parameters", "concatenated_string")
_TEXT = re.compile(
    r"string_(content|fragment)|.*string_literal_content|rune_literal|char.*_literal"
)


def tokens(node: SgNode | None) -> Tokens:
    """Equal for two pieces of code only if they have the same syntax tree."""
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
            found += filter(None, [current.text().lower().strip("\"'u")])
        elif _TEXT.fullmatch(kind):
            found.append('"' + re.sub(r"""\\(["'])""", r"\1", current.text()))
        elif not (children := current.children()):
            found += [] if kind in _TRANSPARENT else [current.text()]
        else:
            if kind not in _TRANSPARENT:
                found.append(_MARK + kind)
                stack.append(None)
            stack += reversed(children)
    return tuple(found)


def words(sequence: Iterable[str]) -> Tokens:
    """The tokens that were written: names, keywords, operators and literals."""
    return tuple(token for token in sequence if not token.startswith(_MARK))


def anonymous(sequence: Sequence[str], names: Collection[str]) -> Tokens:
    """With these names numbered in order of appearance, except after a dot."""
    numbers: dict[str, str] = {}
    return tuple(
        numbers.setdefault(token, f"${len(numbers)}") if token in names and last != "." else token
        for last, token in itertools.pairwise(["", *sequence])
    )


def overlap(one: frozenset[object], other: frozenset[object]) -> float:
    """From 0 for nothing in common to 1 for equal sets."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0
