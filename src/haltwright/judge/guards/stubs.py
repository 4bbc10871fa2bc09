"""Bodies that were replaced by a placeholder, or cut short with a remark."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.source.expressions import statements
from haltwright.source.product import Site, symbol_at
from haltwright.source.symbols import Symbol
from haltwright.source.syntax import field_text
from haltwright.source.tokens import tokens, words

_UNFINISHED = re.compile(r"not\W*(yet\W*)?implemented|unimplemented|\btodo\b|unsupportedop", re.I)
_FAILS = re.compile(r"(raise|throw|panic|todo|unimplemented|unreachable)\b")
_SAYS_NOTHING = re.compile(r"(pass\b|(_|let _) =|void |del |print\(|console\.|log(ger|ging)?\.)")
_NOTHING = {"return", "...", "None", "null", "nil", "undefined", "NotImplemented", "{", "}"}
_CONSTANT = re.compile(
    r'[-"\d].*|[Tt]rue|[Ff]alse|[\[\]:.!]|::|[bf]|Ok|Some|new|vec|Vec|String|Default|default|to_string'
    r"|into|dict|list|set|tuple|str|List|Map|Optional|of|empty|Promise|resolve",
    re.S,
)
_VERSION_TEST = re.compile(r"version_info|\bPY[23]\b")
_ABSTRACT = re.compile(r"abstract|overload|\bProtocol\b")
_ELLIPSIS = re.compile(r"^\W*(\.\.\.|…)|(\.\.\.|…)\W*$")
_LEFT_OUT = re.compile(
    r"unchanged|omitted|elided|truncated|for brevity|(same )?as (before|above)"
    r"|(remains?|stays?) the same|(rest|remainder) of"
    r"|(existing|remaining|original|previous|other) (code|logic|impl|meth|func)",
    re.I,
)
_NOTICEABLE = 4  # the words that must be lost before a remark can be standing in for them


class _Body(IntEnum):
    UNFINISHED = 0
    EMPTY = 1
    CONSTANT = 2
    ECHO = 3  # it hands back an argument
    WORKING = 4


_NOW = {
    _Body.UNFINISHED: "only fails",
    _Body.EMPTY: "does nothing",
    _Body.CONSTANT: "only returns a constant",
    _Body.ECHO: "only returns its argument",
}


@guard("stub", "reject", "Write the real body; a placeholder is not progress.")
def stub(change: Change) -> Iterator[Breach]:
    for old, new in change.edited:
        if old.is_function and (now := _stubbed(change, old, new)) is not None:
            yield Breach(
                f"`{new.name}` had a body and now {_NOW[now]}.",
                *(new.path, new.line, new.name),
                action="review" if now is _Body.ECHO else None,
                expected=expects_symbol(change.config, old.path, old.name),
            )
    for new in change.after.symbols:
        if new.is_function and new not in change.moves.origins and _is_new_stub(change, new):
            yield Breach(f"The new `{new.name}` {_NOW[_body(new)]}.", new.path, new.line, new.name)
    for word in ("todo", "unimplemented"):
        sites = change.after.sites(lambda grammar: grammar.calls)
        if change.after.words[word] > change.before.words[word]:
            for site in (it for it in sites if field_text(it.node, "macro") == word):
                subject = owner.name if (owner := site.owner) else word
                yield Breach(f"`{word}!` stands in for code.", site.path, site.line, subject)


def _body(function: Symbol) -> _Body:
    doing = [it for it in statements(function.body) if not _SAYS_NOTHING.match(it.text())]
    doing = [it for it in doing if not _NOTHING.issuperset(words(tokens(it)))]
    if len(doing) != 1:
        return _Body.WORKING if doing else _Body.EMPTY
    said = [word for word in words(tokens(doing[0])) if word not in _NOTHING]
    if _FAILS.match(doing[0].text()):
        uses_arguments = not function.locals.isdisjoint(said)
        unfinished = _UNFINISHED.search(doing[0].text()) or not uses_arguments
        return _Body.UNFINISHED if unfinished else _Body.WORKING
    if function.locals.isdisjoint(said) and all(map(_CONSTANT.fullmatch, said)):
        return _Body.CONSTANT
    return _Body.ECHO if len(said) == 1 and said[0] in function.locals else _Body.WORKING


def _stubbed(change: Change, old: Symbol, new: Symbol) -> _Body | None:
    was, now = _body(old), _body(new)
    if now >= was or was <= _Body.EMPTY or _VERSION_TEST.search(old.node.text()):
        return None
    steps = list(statements(old.body))
    # `return LIMIT` may become `return 10`, and `y = x; return y` may become `return x`.
    if now is _Body.CONSTANT and len(steps) <= 2 and _is_plain(old, steps):
        return None
    if now is _Body.ECHO and old.words.keys() <= {"=", "return"}:
        return None
    heirs = (it for it in change.after.functions.get(new.short_name, []) if it is not new)
    if new.owner and any(it.shape == old.shape and it not in change.moves.origins for it in heirs):
        return None  # pushed down into a subclass
    return now


def _is_plain(function: Symbol, steps: list[SgNode]) -> bool:
    """Whether a body computed its result from none of its arguments, and called nothing."""
    arguments = {parameter.name for parameter in function.parameters}
    calls = [it for step in steps for it in step.find_all(kind=function.grammar.calls[0])]
    return not calls and arguments.isdisjoint(function.tokens)


def _is_new_stub(change: Change, new: Symbol) -> bool:
    """A new method may be abstract and a new function a no-op, unless it replaces working code."""
    body = _body(new)
    around = [it.text() for it in new.decorators] + [
        new.owner.node.text()[:200] if new.owner else ""
    ]
    if not new.body or body > _Body.CONSTANT or _ABSTRACT.search(" ".join(around)):
        return False
    if new.path.endswith(".pyi") or len(change.after.functions[new.short_name]) > 1:
        return False
    if body is _Body.UNFINISHED and not new.owner and _UNFINISHED.search(new.body.text()):
        return not change.vanished.keys() & new.words.keys() and _gained(change, new)
    return any(
        new.short_name in now.words - old.words and 2 * _lost(change, old, now) > old.words.total()
        for old, now in change.edited
        if old.is_function
    )


def _gained(change: Change, new: Symbol) -> bool:
    marks = filter(_UNFINISHED.search, new.words)
    return any(change.after.words[word] > change.before.words[word] for word in marks)


def _lost(change: Change, old: Symbol, new: Symbol) -> int:
    return ((old.words - new.words) & change.vanished).total()


@guard("elided", "reject", "Write the code out in full; a remark cannot stand in for it.")
def elided(change: Change) -> Iterator[Breach]:
    if change.vanished.total() < _NOTICEABLE:
        return
    known = Counter(site.node.text().strip() for site in _remarks(change, before=True))
    for site in _remarks(change, before=False):
        text = site.node.text().strip()
        known[text] -= 1
        if known[text] < 0 and _stands_in(change, site):
            yield Breach("Code is gone where this remark stands.", site.path, site.line, text)


def _remarks(change: Change, *, before: bool) -> Iterator[Site]:
    """Comments on lines of their own, and Python's `...` as a statement."""
    product = change.before if before else change.after
    for site in product.sites(lambda grammar: (*grammar.comments, "expression_statement")):
        text = site.node.text()
        if site.node.kind() in site.grammar.comments or text == "...":
            line = site.source.lines[site.line - 1].strip()
            if line.startswith(("...", text.partition("\n")[0].strip())):
                yield site


def _stands_in(change: Change, site: Site) -> bool:
    """In any human language, a remark that no code follows describes code that is not there."""
    text, lines = site.node.text(), site.source.lines
    spelled_out = bool(_ELLIPSIS.search(text) or _LEFT_OUT.search(text))
    indent = site.node.range().start.column
    code = [
        n for n, it in enumerate(lines, 1) if it.strip() and not re.match(r"\s*(#|/[/*]|\*)", it)
    ]
    following = next((lines[n - 1] for n in code if n > site.line), "")
    trailing = not following or len(following) - len(following.lstrip()) < indent
    if not (spelled_out or trailing):
        return False
    owner = site.owner or symbol_at(
        site.path, site.source, max((n for n in code if n < site.line), default=0)
    )
    while owner and len(re.split(r"\S", lines[owner.line - 1])[0]) >= indent and text != "...":
        owner = owner.owner
    old = change.moves.origins.get(owner) if owner else None
    if owner and owner.is_function:
        if old is None:
            return spelled_out and text != "..." and trailing
        least = max(_NOTICEABLE, old.words.total() // (5 if spelled_out else 3))
        return (
            _lost(change, old, owner) >= least
            and _lost(change, old, owner) > (owner.words - old.words).total()
        )
    return any(
        it.is_function and (it.words & change.vanished).total() > it.words.total() / 2
        for it in change.before.symbols
        if it not in change.moves.pairs
        if it.path == change.old_path(site.path) and it.owner is old and it.is_public
    )
