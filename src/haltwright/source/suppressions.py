"""Finds what silences a linter, a type checker or coverage, and the statement that each covers."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.grammar import is_comment
from haltwright.source.syntax import Source, line_of
from haltwright.source.tokens import Tokens, tokens, words

# Beside a grammar's own blocks, what tree-sitter's grammars call a list of declarations.
_DECLARATION_LISTS = re.compile(
    r"module|program|source_file|\w+_body|\w*declaration_list|match_block"
)


@dataclass(frozen=True)
class Suppression:
    tool: str
    codes: frozenset[str]  # none means all
    statement: Tokens | None  # what it covers; None for the whole file
    line: int
    text: str

    def covers(self, other: "Suppression") -> bool:
        """Whether it silences everything that the other does, given the same place."""
        same_reach = (self.statement is None) == (other.statement is None)
        has_codes = not self.codes or (bool(other.codes) and other.codes <= self.codes)
        return self.tool == other.tool and same_reach and has_codes


@functools.lru_cache(maxsize=512)
def suppressions(source: Source) -> list[Suppression]:
    found = [*_in_comments(source), *_in_marks(source)]
    for tool, node, text in source.language.suppressions.in_code(source.text, source.root):
        covered = _header(_statement_of(node, source), source)
        found.append(Suppression(tool, frozenset(), covered, line_of(node), text))
    return sorted(found, key=lambda suppression: suppression.line)


def statement_headers(source: Source) -> set[Tokens]:
    """Every statement of a file, in the form that `Suppression.statement` has."""
    found, stack = set[Tokens](), [source.root]
    while stack:
        node = stack.pop()
        children = node.children()
        stack += children
        if _is_block(node, source):
            found.update(_header(child, source) for child in children)
    return found


def _in_comments(source: Source) -> Iterator[Suppression]:
    reader = source.language.suppressions
    comments = source.nodes(*source.language.grammar.comments)
    closings = [
        line_of(node) for node in comments if re.search(reader.closing_comment, node.text())
    ]
    for comment in comments:
        for tool, pattern, to_end_of_file in reader.comments:
            if found := re.search(pattern, comment.text()):
                is_region = reader.starts_region(tool) and _stands_alone(comment, source)
                is_closed = line_of(comment) < max(closings, default=0)
                is_open = (to_end_of_file or is_region) and not is_closed
                is_file_wide = is_open or _covers_file(comment, tool, source)
                covered = None if is_file_wide else _covered_statement(comment, source)
                yield Suppression(tool, _codes(found), covered, line_of(comment), found[0].strip())


def _covers_file(comment: SgNode, tool: str, source: Source) -> bool:
    if len(comment.ancestors()) > 1 or not _stands_alone(comment, source):
        return False
    is_first = all(map(is_comment, comment.prev_all()))
    return source.language.suppressions.covers_file(tool, comment.text(), is_first=is_first)


def _in_marks(source: Source) -> Iterator[Suppression]:
    reader = source.language.suppressions
    for mark in source.nodes(*source.language.grammar.decorators, *reader.inner_marks):
        for tool, pattern, _ in reader.marks:
            if found := re.search(pattern, mark.text()):
                item = _marked_item(mark, source)
                covered = _header(item, source) if item else None
                yield Suppression(tool, _codes(found), covered, line_of(mark), mark.text())


def _marked_item(mark: SgNode, source: Source) -> SgNode | None:
    """What a mark applies to, or None for the whole file."""
    reader = source.language.suppressions
    if mark.kind() in reader.inner_marks:
        around = mark.ancestors()[1:]
        return _statement_of(around[0], source) if around else None
    if mark.kind() in reader.leading_marks:
        code = (node for node in mark.next_all() if not is_comment(node))
        return next((node for node in code if node.kind() != mark.kind()), mark)
    return _statement_of(mark, source)


def _codes(found: re.Match[str]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w@/:.-]+", found.groupdict().get("codes") or ""))


def _stands_alone(comment: SgNode, source: Source) -> bool:
    line = source.lines[line_of(comment) - 1].lstrip(" \t{")
    return line.startswith(comment.text().split("\n")[0].rstrip())


def _covered_statement(comment: SgNode, source: Source) -> Tokens:
    """The statement on a comment's line, or on the next line of code if it stands alone."""
    row = comment.range().start.line
    if _stands_alone(comment, source):
        following = (node for node in comment.next_all() if not is_comment(node))
        row = next(following, comment).range().start.line
    node, statement = source.root, None
    while children := [child for child in node.children() if _has_code_on(child, row)]:
        if _is_block(node, source) and children[0].is_named():
            statement = children[0]
        if statement and statement.range().start.line == row:
            break
        node = children[-1]
    return _header(statement, source) if statement else ()


def _has_code_on(node: SgNode, row: int) -> bool:
    span = node.range()
    return span.start.line <= row <= span.end.line and not node.kind().endswith("comment")


def _is_block(node: SgNode, source: Source) -> bool:
    kind = node.kind()
    return kind in source.language.grammar.blocks or bool(_DECLARATION_LISTS.fullmatch(kind))


def _statement_of(node: SgNode, source: Source) -> SgNode:
    while (parent := node.parent()) and not _is_block(parent, source):
        node = parent
    return node


def _header(statement: SgNode, source: Source) -> Tokens:
    """A statement's words, without those of its marks and of the statements inside it."""
    found: list[str] = []
    stack = [statement]
    while stack:
        node = stack.pop()
        if (
            _is_block(node, source)
            or node.kind() in ("decorator", "annotation")
            or is_comment(node)
        ):
            continue
        if "string" in node.kind() or node.is_leaf():
            found += words(tokens(node))
        else:
            stack += reversed(node.children())
    return tuple(found)
