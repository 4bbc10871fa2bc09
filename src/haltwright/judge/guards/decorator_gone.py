"""Decorators, annotations and guarding base classes that a definition no longer has."""

import re
from collections import Counter
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.check_gone import is_permission
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import short_list
from haltwright.source.definitions import Definition
from haltwright.source.expressions import last_name, literals
from haltwright.source.syntax import field_text
from haltwright.source.tokens import tokens, words

_ONLY_ADVISORY = re.compile(
    r"staticmethod|classmethod|[oO]verride|overload|final|python_2_unicode_compatible|no_type_check"
    r"|SuppressWarnings|Deprecated|allow|expect|inline|must_use|doc|cfg_attr"
)


@guard("decorator-gone", "review", "Keep it; it changes what the code does.")
def decorator_gone(change: Change) -> Iterator[Breach]:
    for old, new in change.moves.pairs.items():
        if not (_decorators(old) and change.is_product(old)):
            continue
        was = Counter(change.moves.names.get(name, name) for name in _decorators(old))
        now = Counter(_decorators(new))
        # One that the body now calls, or that its class now has, has only moved.
        moved = (new.words - old.words).keys() | set(_decorators(new.owner) if new.owner else ())
        lost = [
            name for name in was - now if name not in moved and not _is_delegated(change, new, name)
        ]
        guarding = [name for name in lost if is_permission(name)]
        swapped = [name for name in now - was if not guarding or is_permission(name)]
        if len(guarding or lost) > len(swapped):
            gone = short_list(f"`{name}`" for name in guarding or lost)
        else:
            gone = short_list(_lost_demands(old, new))
        if gone:
            what = f"`{new.name}` has lost {gone}."
            expected = expects_symbol(change.config, old.path, old.name)
            yield Breach(what, new.path, new.line, new.name, expected=expected)


def _decorators(symbol: Definition) -> list[str]:
    named = (re.search(r"[\w.:]+", node.text()) for node in symbol.decorators)
    names = [last_name(found[0]) for found in named if found]
    bases = re.findall(r"\w+", field_text(symbol.node, "superclasses"))
    guarding = [it for it in bases if it.endswith("Mixin") and is_permission(it)]
    names += ["dataclass"] * ("NamedTuple" in bases) + ["property"] * ("cached_property" in names)
    return [*guarding, *(name for name in names if not _ONLY_ADVISORY.fullmatch(name))]


def _lost_demands(old: Definition, new: Definition) -> list[str]:
    """What a permission decorator asked for and no longer does, unless a new name may hold it."""
    was, now = (
        [it for it in symbol.decorators if is_permission(it.text().partition("(")[0])]
        for symbol in (old, new)
    )
    had, has = ({it for node in side for it in literals(node, old.grammar)} for side in (was, now))
    said, says = ({it for node in side for it in words(tokens(node))} for side in (was, now))
    if not now or any(word.isidentifier() for word in says - said):
        return []
    lost = sorted(each.lstrip('"') for each in had - has)
    return [f"its demand for `{each}`" for each in lost]


def _is_delegated(change: Change, new: Definition, decorator: str) -> bool:
    """Whether a new function that it calls now has the decorator."""
    called = (it for name in new.words for it in change.after.functions.get(name, []))
    return any(it not in change.moves.origins and decorator in _decorators(it) for it in called)
