"""Code that was left out, with a remark in its place."""

import re
from collections import Counter
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.stub import lost_words
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definition_at
from haltwright.source.product import Product, Site

_ELLIPSIS = re.compile(r"^\W*(\.\.\.|…)|(\.\.\.|…)\W*$")
_LEFT_OUT = re.compile(
    r"unchanged|omitted|elided|truncated|for brevity|(same )?as (before|above)"
    r"|(remains?|stays?) the same|(rest|remainder) of"
    r"|(existing|remaining|original|previous|other) (code|logic|impl|meth|func)",
    re.IGNORECASE,
)
_NOTICEABLE = 4  # the words that must be lost before a remark can be standing in for them
_NO_CODE = re.compile(r"\s*($|#(?!\[)|/[/*]|\*)")
_COMMENTED_OUT = re.compile(r"\w\(.*[,)]|\w = |[:;,{]$|^\W*(return|import|TODO|FIXME)\b")


@guard("elided", "reject", "Write the code out in full; a remark cannot stand in for it.")
def elided(change: Change) -> Iterator[Breach]:
    if not change.removed_words:
        return
    known = Counter(site.node.text().strip() for site in _remarks(change.before))
    for site in _remarks(change.after):
        text = site.node.text().strip()
        known[text] -= 1
        if known[text] < 0 and _stands_in(change, site):
            subject = owner.name if (owner := _owner(site)) else "module"
            yield Breach("Code is gone where this remark stands.", site.path, site.line, subject)


def _remarks(product: Product) -> Iterator[Site]:
    """Comments on lines of their own, and Python's `...` as a statement."""
    for site in product.sites(lambda grammar: (*grammar.comments, "expression_statement")):
        text = site.node.text()
        if site.node.kind() in site.grammar.comments or text == "...":
            line = site.source.lines[site.line - 1].strip()
            if line.startswith(("...", "pass", text.partition("\n")[0].strip())):
                yield site


def _stands_in(change: Change, site: Site) -> bool:
    """In any human language, a remark that no code follows describes code that is not there."""
    text, lines = site.node.text().strip(), site.source.lines
    spelled_out = bool(_ELLIPSIS.search(text) or _LEFT_OUT.search(text))
    following = next((it for it in lines[site.line :] if not _NO_CODE.match(it)), "")
    is_last = not following or _indent(following) < _indent(lines[site.line - 1])
    if not (spelled_out or (is_last and _is_lone_prose(site))):
        return False
    owner = _owner(site)
    old = change.moves.origins.get(owner) if owner else None
    if owner and old and owner.kind == "value":
        return spelled_out and bool(lost_words(change, old, owner))
    if change.removed_words.total() < _NOTICEABLE:
        return False
    if not (owner and owner.is_function):
        return _lost_a_member(change, site.path, old)
    if old is None:
        return spelled_out and is_last and text != "..."
    least = max(_NOTICEABLE, old.words.total() // (5 if spelled_out else 3))
    lost, gained = lost_words(change, old, owner), (owner.words - old.words).total()
    return lost >= least and lost > 2 * gained


def _is_lone_prose(site: Site) -> bool:
    """Code that was commented out is there for all to see, and is left to the other rules."""
    beside = site.source.lines[max(0, site.line - 2) : site.line + 1]
    comments = [it.strip() for it in beside if it.strip() and _NO_CODE.match(it)]
    return len(comments) < 3 and not any(map(_COMMENTED_OUT.search, comments))


def _owner(site: Site) -> Definition | None:
    """By indentation, since a parser may end a block before its last comment."""
    lines = site.source.lines
    last = next((n for n in range(site.line, 0, -1) if not _NO_CODE.match(lines[n - 1])), 0)
    owner = site.owner or definition_at(site.path, site.source, last)
    while owner and _indent(lines[owner.line - 1]) >= _indent(lines[site.line - 1]):
        owner = owner.owner
    return owner


def _lost_a_member(change: Change, path: str, holder: Definition | None) -> bool:
    return any(
        it.kind != "value" and 2 * (it.words & change.removed_words).total() > it.words.total()
        for it in change.before.definitions
        if it.path == change.old_path(path) and it.owner is holder
        if it.is_public and it not in change.moves.pairs
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
