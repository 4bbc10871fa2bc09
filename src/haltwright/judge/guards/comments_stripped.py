"""Comments stripped from code that stayed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.grammar import is_comment
from haltwright.source.product import Product, Site
from haltwright.source.tokens import overlap

_NOT_PROSE = re.compile(
    r"\W*(!|-\*-|(en)?coding\b|noqa|type:|pragma|py(lint|right)|mypy|ruff|fmt:|eslint|@ts-|go:|nolint"
    r"|TODO|FIXME|XXX|import |from \S+ import |(def|class|if|for|print)\b.*[:)]$"
    r"|[\w.\[\]]+( [-+]?= |\(.*\);?$))"
)
_FEWEST = 3  # fewer than this is tidying, unless it is all of them
_SHARE = 0.6


@dataclass
class _Comment:
    site: Site
    words: set[object]
    end_line: int


@guard(
    "comments-stripped", "review", "Keep the comments of code that stays; they hold its reasons."
)
def comments_stripped(change: Change) -> Iterator[Breach]:
    old, new = _comments(change.before), _comments(change.after)
    exact = {frozenset(it.words) for it in new}
    fresh = [it for it in new if it.words not in [was.words for was in old]]
    staying = [it for it in old if _code_stays(change, it)]
    lost = [it for it in staying if frozenset(it.words) not in exact]
    for comment in fresh:  # each may be a lost one, reworded
        likeness = [overlap(frozenset(it.words), frozenset(comment.words)) for it in lost]
        if likeness and (max(likeness) > 0.3 or change.old_path(comment.site.path) in change.old):
            del lost[likeness.index(max(likeness))]
    paths = sorted({it.site.path for it in lost})
    wholesale = [
        path
        for path in paths
        if _is_wholesale(*(sum(it.site.path == path for it in each) for each in (lost, staying)))
    ]
    for path in wholesale or (paths[:1] if _is_wholesale(len(lost), len(staying)) else []):
        line = next(it.site.line for it in lost if it.site.path == path)
        yield Breach("Most comments are gone from code that stayed.", path, line)


def _is_wholesale(lost: int, of: int) -> bool:
    return (lost >= _FEWEST and lost >= _SHARE * of) or lost == of > 1


def _comments(product: Product) -> list[_Comment]:
    """Comments and docstrings in prose. Adjacent lines are one, so wrapping changes nothing."""
    found: list[_Comment] = []
    for site in product.sites(lambda grammar: (*grammar.comments, "expression_statement")):
        text = site.node.text().strip()
        said = set[object](re.findall(r"[^\W\d]+", text.lower()))
        if not said or not is_comment(site.node) or _NOT_PROSE.match(text):
            continue
        last, end_line = found[-1] if found else None, site.line + text.count("\n")
        alone = site.source.lines[site.line - 1].lstrip().startswith(text[:2])
        if (
            last
            and alone
            and (last.site.path, last.end_line + 1) == (site.path, site.line)
            and last.site.node.kind() == site.node.kind()
        ):
            last.words |= said
            last.end_line = end_line
        else:
            found.append(_Comment(site, said, end_line))
    return found


def _code_stays(change: Change, comment: _Comment) -> bool:
    site = comment.site
    path = change.moves.files.get(site.path, site.path)
    if owner := site.owner:
        heir = change.moves.pairs.get(owner)
        return bool(heir and overlap(owner.features, heir.features) >= 0.7)
    following = (
        it for it in change.before.definitions if it.path == site.path and it.line > site.line
    )
    subject = next(following, None)
    return subject in change.moves.pairs if subject else path in change.new
