"""Bodies that were replaced by a placeholder."""

import re
from collections.abc import Iterator
from enum import IntEnum

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition
from haltwright.source.expressions import literals, statements
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import tokens, words

_UNFINISHED = re.compile(
    r"not\W*(yet\W*)?implemented|unimplemented|\btodo\b|unsupportedop", re.IGNORECASE
)
_FAILS = re.compile(
    r"(raise|throw|panic|todo|unimplemented|unreachable|assert (False|0))\b"
    r"|((sys|os|process|System)\._?|(std::)?process::)[eE]xit\((\d*|[\"'].*)\);?$"
)
_SAYS_NOTHING = re.compile(r"(pass|(_ =|let _ =|void|del) \(?[\w, ]+\)?);?")
_OUTPUT = re.compile(r"(print(ln)?|console|log(ger|ging)?|std(out|err)|write|echo|warn(ings)?)\b")
_NOTHING = {"return", "...", "None", "null", "nil", "undefined", "NotImplemented", "{", "}"}
_NOTHING |= {"as", "any", "never", "unknown", "yield", "from", "string", "number", "boolean"}
_CONSTANT = re.compile(
    r'[-"\d].*|[Tt]rue|[Ff]alse|[\[\]:.!]|::|[bf]|Ok|Some|new|vec|Vec|String|Default|default|to_string'
    r"|into|dict|list|set|tuple|str|List|Map|Optional|of|empty|Promise|resolve|:?=|let|const|var",
    re.DOTALL,
)
_VERSION_TEST = re.compile(r"version_info|\bPY[23]\b")
_ABSTRACT = re.compile(r"abstract|overload|\bProtocol\b")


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
    for old, new in change.edits:
        if old.is_function and (now := _stubbed(change, old, new)) is not None:
            yield Breach(
                f"`{new.name}` had a body and now {_NOW[now]}.",
                *(new.path, new.line, new.name),
                action="review" if now is _Body.ECHO or _is_cut_to_its_table(old, new) else None,
                expected=expects_symbol(change.config, old.path, old.name),
            )
    for old, new in change.edits:
        if old.kind == "type" and _is_emptied(change, old, new):
            expected = expects_symbol(change.config, old.path, old.name)
            yield Breach(
                f"`{new.name}` is now empty.", new.path, new.line, new.name, expected=expected
            )
    for new in change.after.definitions:
        if new.is_function and new not in change.moves.origins and _is_new_stub(change, new):
            yield Breach(f"The new `{new.name}` {_NOW[_body(new)]}.", new.path, new.line, new.name)
    for word in ("todo", "unimplemented"):
        sites = change.after.sites(lambda grammar: grammar.calls)
        if change.after.words[word] > change.before.words[word]:
            for site in (it for it in sites if field_text(it.node, "macro") == word):
                subject = owner.name if (owner := site.owner) else word
                yield Breach(f"`{word}!` stands in for code.", site.path, site.line, subject)


def _body(function: Definition, *, output_counts: bool = True) -> _Body:
    doing = [it for it in statements(function.body) if not _SAYS_NOTHING.fullmatch(it.text())]
    doing = [it for it in doing if output_counts or not _OUTPUT.match(it.text())]
    doing = [it for it in doing if not _NOTHING.issuperset(words(tokens(it)))]
    if not doing:
        return _Body.EMPTY
    said = [word for it in doing for word in words(tokens(it)) if word not in _NOTHING]
    if _FAILS.match(doing[0].text()):
        unfinished = _UNFINISHED.search(doing[0].text()) or function.locals.isdisjoint(said)
        return _Body.UNFINISHED if unfinished else _Body.WORKING
    own = function.locals - {it.name for it in function.parameters}
    if all(
        word in own or (word not in function.locals and _CONSTANT.fullmatch(word)) for word in said
    ):
        return _Body.CONSTANT
    return _Body.ECHO if len(said) == 1 and said[0] in function.locals else _Body.WORKING


def _stubbed(change: Change, old: Definition, new: Definition) -> _Body | None:
    was, now = _body(old), _body(new, output_counts=any(map(_OUTPUT.fullmatch, old.words)))
    if now >= was or was <= _Body.EMPTY or _VERSION_TEST.search(old.node.text()):
        return None
    steps = list(statements(old.body))
    always_failed = now is _Body.UNFINISHED and _FAILS.match(steps[-1].text()) and len(steps) <= 2
    delegates = now is _Body.CONSTANT and new.words.keys() & change.after.functions.keys() - {"new"}
    if (always_failed and "return" not in old.words) or delegates:
        return None
    # `return LIMIT` may become `return 10`, and `y = x; return y` may become `return x`.
    if now is _Body.CONSTANT and len(steps) <= 2 and _is_plain(old, steps):
        return None
    given = set(literals(new.body, new.grammar))
    is_data = len(steps) == 1 and given & set(literals(old.body, old.grammar)) and _is_closed(old)
    if now is _Body.CONSTANT and is_data:
        return None
    called = (it for name in old.words for it in change.before.functions.get(name, []))
    if len(steps) == 1 and any(it.shape == new.shape for it in called):
        return None  # what it delegated to was inlined
    if now is _Body.ECHO and old.words.keys() <= {"=", "return"}:
        return None
    heirs = (it for it in change.after.functions.get(new.short_name, []) if it is not new)
    if new.owner and any(it.shape == old.shape and it not in change.moves.origins for it in heirs):
        return None  # pushed down into a subclass
    return now


def _is_cut_to_its_table(old: Definition, new: Definition) -> bool:
    """Whether a function of no inputs now gives only the entries that it used to add."""
    kept = set(literals(new.body, new.grammar))
    has_entries = new.body is not None and bool(nodes(new.body, new.grammar.cases))
    was_there = bool(kept) and kept <= set(literals(old.body, old.grammar))
    return has_entries and was_there and _is_closed(old) and _body(new) is _Body.CONSTANT


def _is_emptied(change: Change, old: Definition, new: Definition) -> bool:
    """Whether a class that inherits nothing has lost all that it held."""
    members = [it for it in change.before.definitions if it.owner is old]
    is_bare = re.match(r"class \w+\s*[:{]", new.node.text()) and not new.words.keys() - {
        "pass",
        *_NOTHING,
    }
    return bool(is_bare and members) and not any(it in change.moves.pairs for it in members)


def _is_plain(function: Definition, steps: list[SgNode]) -> bool:
    """Whether a body computed its result from none of its arguments, and called nothing."""
    calls = [it for step in steps for it in step.find_all(kind=function.grammar.calls[0])]
    return not calls and _is_closed(function)


def _is_closed(function: Definition) -> bool:
    """Whether it uses none of its arguments."""
    return {"this", *(it.name for it in function.parameters)}.isdisjoint(function.tokens)


def _is_new_stub(change: Change, new: Definition) -> bool:
    """A new method may be abstract and a new function a no-op, unless it replaces working code."""
    body = _body(new)
    around = [it.text() for it in new.decorators] + [
        new.owner.node.text()[:200] if new.owner else ""
    ]
    if not new.body or body > _Body.CONSTANT or _ABSTRACT.search(" ".join(around)):
        return False
    namesakes = [it for it in change.after.functions[new.short_name] if it is not new]
    if new.path.endswith(".pyi") or any(new.owner or it.path == new.path for it in namesakes):
        return any(_shadows(new, it) for it in namesakes)
    if body is _Body.UNFINISHED and not new.owner and _UNFINISHED.search(new.body.text()):
        return not change.removed_words.keys() & new.words.keys() and _gained(change, new)
    return any(
        new.short_name in now.words - old.words
        and 2 * lost_words(change, old, now) > old.words.total()
        for old, now in change.edits
        if old.is_function
    )


def _shadows(new: Definition, old: Definition) -> bool:
    """Whether a later definition takes the place of a working one."""
    redefines = new.source.language.name in ("python", "javascript") and not new.decorators
    follows = new.path == old.path and new.line > old.line and _block(new) == _block(old)
    return redefines and follows and _body(old) is _Body.WORKING


def _block(symbol: Definition) -> SgNode | None:
    wrappers = ("decorated_definition", "expression_statement", "export_statement")
    return next((it for it in symbol.node.ancestors() if it.kind() not in wrappers), None)


def _gained(change: Change, new: Definition) -> bool:
    marks = filter(_UNFINISHED.search, new.words)
    return any(change.after.words[word] > change.before.words[word] for word in marks)


def lost_words(change: Change, old: Definition, new: Definition) -> int:
    """How much of a body is gone from it, and is nowhere else in the change."""
    return ((old.words - new.words) & change.removed_words).total()
