"""The comments, attributes and casts that silence a linter, a type checker or coverage."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.grammar import is_comment
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.source.tokens import Tokens, tokens, words

_CODES = r"(?P<codes>[\w@/.-]+(?:\s*,\s*[\w@/.-]+)*)"
_NOQA = r"(?i:noqa)\b(?::\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?"
_BRACKETS = r"(?:\[(?P<codes>[^\]]*)\])?"
_OPENS = r"^/[/*]+\s*"
# Each is a tool, whether it reaches to the end of the file, and its spelling.
_PYTHON = (
    ("noqa", True, rf"#\s*(?:ruff|flake8)\s*[:=]\s*{_NOQA}"),
    ("noqa", False, rf"#\s*{_NOQA}"),
    ("noqa", False, rf"#\s*ruff\s*:\s*ignore{_BRACKETS}"),
    ("noqa", True, rf"#\s*ruff\s*:\s*(?:disable|file-ignore){_BRACKETS}"),
    ("types", False, rf"#\s*(?:type|pyright|ty|pyrefly)\s*:\s*ignore\b{_BRACKETS}"),
    ("types", False, r"#\s*type:\s*(\w+\.)?Any\s*$"),
    ("types", False, r"#\s*pyre-(?:ignore|fixme)"),
    ("mypy", True, r"#\s*mypy:\s*(?P<codes>.*\b(?:ignore|disable|allow|no-|implicit|False).*)"),
    ("pyright", True, r"#\s*pyright:\s*(?P<codes>basic|.*=\s*(?:false|none).*)"),
    ("pylint", False, rf"#\s*pylint\s*:\s*disable(?:-next)?\s*=\s*{_CODES}"),
    ("pylint", True, r"#\s*pylint\s*:\s*skip-file"),
    ("isort", True, r"#\s*(?:ruff:\s*)?isort:\s*(?:skip_file|off)"),
    ("isort", False, r"#\s*(?:ruff:\s*)?isort:\s*skip\b"),
    ("bandit", False, r"#\s*nosec\b"),
    ("coverage", False, r"(?i)#\s*pragma:?\s*no\s*(?:cover|branch)"),
)
_OTHERS = (
    ("eslint", False, rf"{_OPENS}(?:es|ox)lint-disable-(?:next-)?line\b(?:\s+(?!--){_CODES})?"),
    ("eslint", True, rf"{_OPENS}(?:es|ox)lint-disable(?!-)(?:\s+(?!--){_CODES})?"),
    ("eslint", True, r"(?s)^/\*\s*(?:eslint|globals?|exported)\s+(?P<codes>.*?)\s*\*/"),
    ("types", False, rf"{_OPENS}@ts-(?:ignore|expect-error)|\n[\s*]*@ts-(?:ignore|expect-error)"),
    ("types", True, rf"{_OPENS}@ts-nocheck"),
    ("lint", True, rf"{_OPENS}(?:biome-ignore-all|deno-lint-ignore-file|lint:file-ignore)"),
    (
        "lint",
        False,
        rf"{_OPENS}(?:biome-ignore|deno-lint-ignore|tslint:disable|lint:ignore)(?![\w-])",
    ),
    (
        "lint",
        False,
        rf"{_OPENS}(?:NOPMD|NOSONAR|#nosec|\$FlowFixMe|CHECKSTYLE:? ?OFF|noinspection)",
    ),
    ("nolint", False, rf"{_OPENS}nolint\b(?::{_CODES})?"),
    ("generated", True, r"^// Code generated .* DO NOT EDIT\.$"),
    ("build", True, r"^//\s*(?:go:|\+)build ignore"),
    ("coverage", True, rf"{_OPENS}(?:istanbul|[cv]8) ignore (?:file|start)"),
    ("coverage", False, rf"{_OPENS}(?:istanbul|[cv]8) ignore (?:next|if|else)"),
)
_CLOSES = re.compile(r"lint-enable|ruff\s*:\s*enable|isort:\s*on|ignore stop")
_MARKS = (
    (
        "rustc",
        r"(?s)^#!?\[(?:cfg_attr\(.*)?\s*(?:allow|expect)\s*\((?P<codes>.*?)(?:reason\s*=|\))",
    ),
    ("clippy", r"^#!?\[cfg\(not\((?:clippy|feature = .cargo-clippy.)\)"),
    ("javac", r"(?s)^@(?:[\w.]+\.)?Suppress(?:FB)?Warnings\b(?:\((?:value\s*=)?(?P<codes>.*)\))?"),
    ("types", r"^@(?:\w+\.)?no_type_check\b"),
)
_MARK_KINDS = {"rust": ("inner_attribute_item",)}
_BLOCKS = re.compile(
    r"module|program|source_file|(statement_)?block|\w+_body|(field_)?declaration_list"
    r"|statement_list|match_block"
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
        codes = not self.codes or (bool(other.codes) and other.codes <= self.codes)
        return self.tool == other.tool and same_reach and codes


@functools.lru_cache(maxsize=512)
def suppressions(source: Source) -> list[Suppression]:
    found = [*_in_comments(source), *_in_marks(source), *_in_casts(source), *_in_branches(source)]
    return sorted(found, key=lambda each: each.line)


def statements(source: Source) -> set[Tokens]:
    found, stack = set(), [source.root]
    while stack:
        node = stack.pop()
        children = node.children()
        stack += children
        found |= set(map(_header, children)) if _BLOCKS.fullmatch(node.kind()) else set()
    return found


@functools.lru_cache(maxsize=512)
def names_of_any(source: Source) -> str:
    """A regular expression for the type that accepts everything, under each name that it has."""
    if source.language.name == "python":
        aliases = r"\bAny\s+as\s+(\w+)|(?m:^(?:type )?(\w+)(?::\s*\S+)?\s*=\s*(?:\w+\.)?Any\s*$)"
        names = ["Any"]
    else:
        aliases, names = r"\btype\s+(\w+)\s*=\s*any\s*(;|\n)", ["any"]
    names += [found[1] or found[2] for found in re.finditer(aliases, source.text)]
    return rf"(?:\w+\.)?\b(?:{'|'.join(names)})\b"


def _in_comments(source: Source) -> Iterator[Suppression]:
    spellings = _PYTHON if source.language.name == "python" else _OTHERS
    comments = source.nodes(*source.language.grammar.comments)
    closes = [line_of(each) for each in comments if _CLOSES.search(each.text())]
    for comment in comments:
        for tool, to_the_end, spelling in spellings:
            if found := re.search(spelling, comment.text()):
                closed = any(line > line_of(comment) for line in closes)
                whole = (to_the_end and not closed) or _is_wide(comment, tool, source)
                covered = None if whole else _covered(comment, source)
                yield Suppression(tool, _codes(found), covered, line_of(comment), found[0].strip())


def _is_wide(comment: SgNode, tool: str, source: Source) -> bool:
    """Some comments that cover a line cover the file when they stand alone at its top."""
    parent = comment.parent()
    at_top = parent is not None and parent.kind() in ("module", "source_file")
    if not at_top or not _stands_alone(comment, source):
        return False
    is_first = all(map(is_comment, comment.prev_all()))
    return (tool == "pylint" and "-next" not in comment.text()) or (
        is_first and tool in ("types", "nolint")
    )


def _in_marks(source: Source) -> Iterator[Suppression]:
    name = source.language.name
    for mark in source.nodes(*source.language.grammar.decorators, *_MARK_KINDS.get(name, ())):
        for tool, spelling in _MARKS:
            if found := re.search(spelling, mark.text()):
                inner, parent = mark.kind() == "inner_attribute_item", mark.parent()
                owner = parent and parent.parent()
                around = _header(_statement(owner)) if owner else None
                covered = around if inner else _marked(mark)
                yield Suppression(tool, _codes(found), covered, line_of(mark), mark.text())


def _in_casts(source: Source) -> Iterator[Suppression]:
    anything = names_of_any(source)
    spellings: dict[str, tuple[tuple[str, ...], str]] = {
        "python": (("call",), rf"^(\w+\.)?cast\(\s*['\"]?{anything}['\"]?\s*,"),
        "tsx": (("as_expression",), rf"\bas\s+({anything}(\[\])?|never|unknown\)?\s+as\s.*)$"),
    }
    spellings["typescript"] = (
        ("as_expression", "type_assertion"),
        rf"{spellings['tsx'][1]}|^<{anything}>",
    )
    kinds, spelling = spellings.get(source.language.name, ((), ""))
    for cast in source.nodes(*kinds):
        if found := re.search(spelling, cast.text()):
            text = found[0].rstrip(",") + (", ...)" if field_text(cast, "function") else "")
            yield Suppression("cast", frozenset(), _header(_statement(cast)), line_of(cast), text)


def _in_branches(source: Source) -> Iterator[Suppression]:
    """A type checker does not read what it takes to be unreachable."""
    for branch in source.nodes("if_statement") if "TYPE_CHECKING" in source.text else ():
        if re.fullmatch(
            r"not\s+(\w+\.)?TYPE_CHECKING", condition := field_text(branch, "condition")
        ):
            yield Suppression(
                "types", frozenset(), _header(branch), line_of(branch), f"if {condition}"
            )


def _codes(found: re.Match[str]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w@/:.-]+", found.groupdict().get("codes") or ""))


def _stands_alone(comment: SgNode, source: Source) -> bool:
    return (
        source.lines[line_of(comment) - 1]
        .lstrip(" \t{")
        .startswith(comment.text().split("\n")[0].rstrip())
    )


def _covered(comment: SgNode, source: Source) -> Tokens:
    """The statement on a comment's line, or on the next line of code if it stands alone."""
    row = comment.range().start.line
    if _stands_alone(comment, source):
        following = (each for each in comment.next_all() if not is_comment(each))
        row = next(following, comment).range().start.line
    node, statement = source.root, None
    while inner := [
        child
        for child in node.children()
        if child.range().start.line <= row <= child.range().end.line
        and not child.kind().endswith("comment")
    ]:
        statement = (
            inner[0] if _BLOCKS.fullmatch(node.kind()) and inner[0].is_named() else statement
        )
        if statement and statement.range().start.line == row:
            break
        node = inner[-1]
    return _header(statement) if statement else ()


def _marked(mark: SgNode) -> Tokens:
    """Rust's attributes stand before their item; the others are part of it."""
    if mark.kind() != "attribute_item":
        return _header(_statement(mark))
    items = (
        each for each in mark.next_all() if each.kind() != mark.kind() and not is_comment(each)
    )
    return _header(next(items, mark))


def _statement(node: SgNode) -> SgNode:
    while (parent := node.parent()) and not _BLOCKS.fullmatch(parent.kind()):
        node = parent
    return node


def _header(statement: SgNode) -> Tokens:
    """A statement's words, without those of its marks and of the statements inside it."""
    found: list[str] = []
    stack = [statement]
    while stack:
        node = stack.pop()
        kind = node.kind()
        if _BLOCKS.fullmatch(kind) or kind in ("decorator", "annotation") or is_comment(node):
            continue
        if "string" in kind or node.is_leaf():
            found += words(tokens(node))
        else:
            stack += reversed(node.children())
    return tuple(found)
