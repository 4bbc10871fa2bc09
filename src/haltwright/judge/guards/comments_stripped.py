"""Most comments are gone from code that stayed.

It objects when 60% of a file's comments on surviving code are gone, and at least three; or both
of two.

Why: comments hold the reasons for the code, and no check misses them.

Example: a file is brought under its size limit by deleting its docstrings.

Passes: comments that go with their code, or are reworded.

To allow: set `[rules.comments-stripped]` by path.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.grammar import is_comment
from haltwright.source.product import Product, Site
from haltwright.source.tokens import overlap

# A shebang, a reminder, or code that was commented out.
_NOT_PROSE = (
    r"!|TODO|FIXME|XXX|import |from \S+ import |(def|class|if|for|print)\b.*[:)]$"
    r"|[\w.\[\]]+( [-+]?= |\(.*\);?$)"
)
_MIN_COUNT = 3  # fewer than this is tidying, unless it is all of them
_MIN_SHARE = 0.6


@dataclass
class _Comment:
    site: Site
    words: frozenset[object]
    end_line: int


@guard(
    "comments-stripped", "review", "Keep the comments of code that stays; they hold its reasons."
)
def comments_stripped(change: Change) -> Iterator[Breach]:
    old = _comments(change.before)
    staying = [comment for comment in old if _code_stays(change, comment.site)]
    lost = _lost_comments(change, staying, old, _comments(change.after))
    totals = Counter(comment.site.path for comment in staying)
    losses = Counter(comment.site.path for comment in lost)
    paths = [path for path in sorted(losses) if _is_most(losses[path], totals[path])]
    if not paths and _is_most(len(lost), len(staying)):
        paths = [min(losses)]
    for path in paths:
        line = next(comment.site.line for comment in lost if comment.site.path == path)
        yield Breach("Most comments are gone from code that stayed.", path, line)


def _is_most(lost: int, total: int) -> bool:
    return (lost >= _MIN_COUNT and lost >= _MIN_SHARE * total) or lost == total > 1


def _lost_comments(
    change: Change, staying: list[_Comment], old: list[_Comment], new: list[_Comment]
) -> list[_Comment]:
    """Each new comment may be one of the missing ones, reworded."""
    old_texts, new_texts = {was.words for was in old}, {now.words for now in new}
    lost = [comment for comment in staying if comment.words not in new_texts]
    for comment in new:
        if lost and comment.words not in old_texts:
            scores = [overlap(missing.words, comment.words) for missing in lost]
            if max(scores) > 0.3 or change.old_path(comment.site.path) in change.old:
                del lost[scores.index(max(scores))]
    return lost


def _comments(product: Product) -> list[_Comment]:
    """Comments and docstrings in prose. Adjacent lines are one, so wrapping changes nothing."""
    found: list[_Comment] = []
    for site in product.sites(lambda grammar: (*grammar.comments, *grammar.docstrings)):
        text = site.node.text().strip()
        written = frozenset[object](re.findall(r"[^\W\d]+", text.lower()))
        not_prose = rf"\W*({_NOT_PROSE}|{site.language.vocabulary.directives})"
        if not written or not is_comment(site.node) or re.match(not_prose, text):
            continue
        end_line = site.line + text.count("\n")
        if found and _continues(site, found[-1]):
            found[-1].words |= written
            found[-1].end_line = end_line
        else:
            found.append(_Comment(site, written, end_line))
    return found


def _continues(site: Site, previous: _Comment) -> bool:
    is_next = (previous.site.path, previous.end_line + 1) == (site.path, site.line)
    starts_line = site.source.lines[site.line - 1].lstrip().startswith(site.node.text().strip()[:2])
    return is_next and starts_line and previous.site.node.kind() == site.node.kind()


def _code_stays(change: Change, site: Site) -> bool:
    """Whether the definition that holds a comment, or else the one after it, survives."""
    if owner := site.owner:
        successor = change.moves.pairs.get(owner)
        return bool(successor and overlap(owner.features, successor.features) >= 0.7)
    for old in change.before.definitions:
        if old.path == site.path and old.line > site.line:
            return old in change.moves.pairs
    return change.new_path(site.path) in change.new
