"""Reads the lines of comments, docstrings and documents."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from haltwright.source.grammar import is_comment
from haltwright.source.syntax import Source, line_of, source
from haltwright.system.tree import Tree

DOCUMENTS = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_HASH_COMMENTS = (".toml", ".yaml", ".yml", ".cfg", ".ini", ".sh", "Makefile", "Dockerfile")


class Line(NamedTuple):
    number: int
    text: str
    is_example: bool = False  # it is in a block of code


def prose(tree: Tree, path: str) -> list[Line]:
    if parsed := source(tree, path):
        return comments(parsed)
    if path.endswith(DOCUMENTS):
        return list(_document(tree.text(path)))
    lines = tree.text(path).split("\n") if path.endswith(_HASH_COMMENTS) else []
    found = (re.search(r"(^|\s)#\s.*", line) for line in lines)
    return [Line(number, match[0]) for number, match in enumerate(found, 1) if match]


@functools.lru_cache(maxsize=512)
def comments(parsed: Source) -> list[Line]:
    grammar = parsed.language.grammar
    return [
        Line(number, text, text.lstrip().startswith(">>>"))
        for node in filter(is_comment, parsed.nodes(*grammar.comments, *grammar.docstrings))
        for number, text in enumerate(node.text().split("\n"), line_of(node))
    ]


def _document(text: str) -> Iterator[Line]:
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        yield Line(number, line, fenced or line.lstrip().startswith(">>>"))
