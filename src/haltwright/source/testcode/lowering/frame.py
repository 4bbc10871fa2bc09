"""Finds the lowering for a kind of node. One that has none keeps its shape."""

import functools
import re
from collections.abc import Callable

from ast_grep_py import SgNode

from haltwright.source.testcode.terms import NOTHING, Term

_DROPPED = re.compile(
    r".*comment|type_(annotation|arguments|parameters)|(pass|empty)_statement|mutable_specifier"
    r"|(keyword|positional)_separator|line_continuation"
)
_CONSTANTS = {"true": "true", "false": "false", "none": "null", "null": "null", "nil": "null"}

Lowering = Callable[[SgNode], Term]
_BY_KIND: dict[str, Lowering] = {}


def lowers(kinds: str) -> Callable[[Lowering], Lowering]:
    def register(function: Lowering) -> Lowering:
        _BY_KIND.update(dict.fromkeys(kinds.split(), function))
        return function

    return register


def lower(node: SgNode | None) -> Term:
    if node is None:
        return NOTHING
    kind = node.kind()
    if kind in _BY_KIND:
        return _BY_KIND[kind](node)
    if kind in _CONSTANTS:
        return Term("value", _CONSTANTS[kind])
    if parts := lower_all(node):
        return Term(kind, "", parts)
    return Term("name" if re.fullmatch(r"[\w$]+", node.text()) else "sign", node.text())


@functools.cache
def is_dropped(kind: str) -> bool:
    return bool(_DROPPED.fullmatch(kind))


def named(node: SgNode | None) -> list[SgNode]:
    children = node.children() if node else []
    return [child for child in children if child.is_named() and not is_dropped(child.kind())]


def lower_all(node: SgNode | None) -> list[Term]:
    return [lower(child) for child in named(node)]


def first_field(node: SgNode, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None)
