"""Handlers that swallow every error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.expressions import callee, is_dead, last_name, statements
from haltwright.source.grammar import Grammar, Kinds, parts
from haltwright.source.namespaces import namespace
from haltwright.source.product import Product, Site
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import overlap, tokens, words

_BROAD = re.compile(r"\b(Exception|BaseException|Throwable|RuntimeException)\b")
_FINALLY = "finally_clause"  # a `return` in it drops the error
_CATCHING_CALLS = ("recover", "catch_unwind", "catch")


@dataclass(frozen=True)
class _Handler:
    site: Site
    covered: frozenset[object]  # the words of the code that it protects


@guard("broad-handler", "review", "Catch only what you expect, or raise it again.")
def broad_handler(change: Change) -> Iterator[Breach]:
    if not (new := list(_handlers(change.after))):
        return
    old = list(_handlers(change.before))
    for is_same in (_covers_the_same, lambda was, now: _stays(change, was, now)):
        for now in list(new):
            if was := next((it for it in old if is_same(it, now)), None):
                old.remove(was)
                new.remove(now)
    for site in (handler.site for handler in new):
        subject = site.owner.name if site.owner else "module"
        yield Breach("A new handler swallows every error.", site.path, site.line, subject)


def _covers_the_same(was: _Handler, now: _Handler) -> bool:
    return overlap(was.covered, now.covered) >= 0.6


def _stays(change: Change, was: _Handler, now: _Handler) -> bool:
    """Whether it is in the same function, or in one that was extracted from it."""
    old, new = was.site.owner, now.site.owner
    if not (old and new):
        return not (old or new) and was.site.path == change.old_path(now.site.path)
    heir = change.moves.pairs.get(old)
    return heir is new or bool(heir and new.short_name in heir.words - old.words)


def _handlers(product: Product) -> Iterator[_Handler]:
    for site in product.sites(lambda grammar: (*_clauses(grammar), *grammar.calls)):
        if covered := _covered(site):
            named = site.owner.locals if site.owner else frozenset()
            yield _Handler(site, frozenset(words(tokens(covered))) - named)


def _clauses(grammar: Grammar) -> Kinds:
    return (*grammar.handlers, _FINALLY) if grammar.handlers else ()


def _covered(site: Site) -> SgNode | None:
    """The code whose errors a node swallows, if it does."""
    node, python = site.node, site.source.language.name == "python"
    if node.kind() in site.grammar.handlers:
        caught = " ".join(it.text() for it in parts(node)[:-1])
        is_typed = python or site.source.language.name == "java"
        defined = namespace(site.path, site.source).defined
        aliases = (it for name in re.findall(r"\w+", caught) for it in defined.get(name, ()))
        meant = " ".join([caught, *(it.node.text() for it in aliases if it.kind == "value")])
        broad = not (is_typed and caught) or _BROAD.search(meant)
        statement = node.parent()
        return statement.field("body") if statement and broad and not _raises(site, node) else None
    if node.kind() == _FINALLY:
        returns = any(it.kind() == "return_statement" for it in statements(parts(node)[-1]))
        return statement.field("body") if returns and (statement := node.parent()) else None
    name = last_name(callee(node, site.grammar))
    if python and name == "suppress" and _BROAD.search(field_text(node, "arguments")):
        return next(filter(None, (it.field("body") for it in node.ancestors())), node)
    if not python and name in _CATCHING_CALLS and not _raises(site, node):
        return node
    return None


def _raises(site: Site, handler: SgNode) -> bool:
    grammar = site.grammar
    return any(
        node.kind() in grammar.raises
        or re.fullmatch(grammar.raising_calls, callee(node, site.grammar))
        for node in nodes(handler, (*grammar.raises, *grammar.calls))
        if not is_dead(node, handler)
    )
