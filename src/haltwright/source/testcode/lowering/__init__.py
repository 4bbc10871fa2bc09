"""Turns the syntax trees of all languages into terms. Types, comments and layout are dropped."""

import functools

from haltwright.source.syntax import Source
from haltwright.source.testcode.lowering import expressions, imports, statements
from haltwright.source.testcode.lowering.frame import lower
from haltwright.source.testcode.terms import Term

__all__ = ["expressions", "imports", "lowered", "statements"]  # each registers its kinds


@functools.lru_cache(maxsize=512)
def lowered(source: Source) -> Term:
    return lower(source.root)
