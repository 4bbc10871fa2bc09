"""Code is gone where a new comment or `...` stands, in any human language.

Why: a model that rewrites a long file may leave parts out and say that they are unchanged.

Example: the second half of a function becomes `# ... rest of the code unchanged`.

Passes: a comment beside code that stayed or moved.

To allow: set `[rules.elided]` by path.
"""

import re
from collections import Counter
from collections.abc import Iterator

from haltwright.judge.change import Change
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
_MIN_LOST_WORDS = 4  # a comment cannot stand in for less code than this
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
        if known[text] < 0 and _replaces_code(change, site):
            subject = owner.name if (owner := _owner(site)) else "module"
            yield Breach("Code is gone where this remark stands.", site.path, site.line, subject)


def _remarks(product: Product) -> Iterator[Site]:
    """Comments on lines without working code, and `...` as a statement."""
    for site in product.sites(lambda grammar: (*grammar.comments, *grammar.docstrings)):
        text = site.node.text()
        if site.node.kind() in site.grammar.comments or text == "...":
            starts = (
                "...",
                site.language.vocabulary.empty_statement,
                text.partition("\n")[0].strip(),
            )
            if site.source.lines[site.line - 1].strip().startswith(starts):
                yield site


def _replaces_code(change: Change, site: Site) -> bool:
    """Whether code was lost at a remark that says so, or that no code follows."""
    text, lines = site.node.text().strip(), site.source.lines
    says_so = bool(_ELLIPSIS.search(text) or _LEFT_OUT.search(text))
    following = next((line for line in lines[site.line :] if not _NO_CODE.match(line)), "")
    is_last = not following or _indent(following) < _indent(lines[site.line - 1])
    if not (says_so or (is_last and _is_short_prose(site))):
        return False
    owner = _owner(site)
    old = change.moves.origins.get(owner) if owner else None
    if owner and old and owner.kind == "value":
        return says_so and bool(change.count_lost_words(old, owner))
    if change.removed_words.total() < _MIN_LOST_WORDS:
        return False
    if not (owner and owner.is_function):
        return _lost_a_member(change, site.path, old)
    if old is None:
        return says_so and is_last and text != "..."
    least = max(_MIN_LOST_WORDS, old.words.total() // (5 if says_so else 3))
    lost, gained = change.count_lost_words(old, owner), (owner.words - old.words).total()
    return lost >= least and lost > 2 * gained


def _is_short_prose(site: Site) -> bool:
    """Code that was commented out is still visible, and is left to the other rules."""
    beside = site.source.lines[max(0, site.line - 2) : site.line + 1]
    comments = [line.strip() for line in beside if line.strip() and _NO_CODE.match(line)]
    return len(comments) < 3 and not any(map(_COMMENTED_OUT.search, comments))


def _owner(site: Site) -> Definition | None:
    """The definition that holds a remark, by indentation: a parser may end a block before it."""
    lines, last_code = site.source.lines, site.line
    while last_code and _NO_CODE.match(lines[last_code - 1]):
        last_code -= 1
    owner = site.owner or definition_at(site.path, site.source, last_code)
    while owner and _indent(lines[owner.line - 1]) >= _indent(lines[site.line - 1]):
        owner = owner.owner
    return owner


def _lost_a_member(change: Change, path: str, holder: Definition | None) -> bool:
    """Whether a class, or else the file, lost a public function or type with most of its words."""
    for old in change.before.definitions:
        is_member = old.owner is holder and old.path == change.old_path(path)
        is_gone = is_member and old.kind != "value" and old not in change.moves.pairs
        lost = (old.words & change.removed_words).total() if is_gone and old.is_public else 0
        if lost and 2 * lost > old.words.total():
            return True
    return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
