"""A decorator, an annotation or a permission mixin is gone.

It also catches a permission decorator that asks for less, or for something else. The arguments of
other decorators are not compared.

Why: a decorator may check access, open a transaction or register a handler, and tests that call
the function directly do not miss it.

Example: `@login_required` is removed from a view.

Passes: one swapped for its like, and those that change no behaviour, such as `@staticmethod` and
`@Override`.

To allow: name the definition in `expect.symbols`.
"""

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
from haltwright.source.tokens import tokens, words


@guard("decorator-gone", "review", "Keep it; it changes what the code does.")
def decorator_gone(change: Change) -> Iterator[Breach]:
    for old, new in change.moves.pairs.items():
        if not (_decorators(old) and change.is_product(old)):
            continue
        if lost := _lost_decorators(change, old, new) or _lost_permissions(old, new):
            what = f"`{new.name}` has lost {short_list(lost)}."
            expected = expects_symbol(change.config, old.path, old.name)
            yield Breach(what, new.path, new.line, new.name, expected=expected)


def _decorators(definition: Definition) -> list[str]:
    """The names of the decorators and permission mixins that change what a definition does."""
    vocabulary, bases = definition.vocabulary, list(map(last_name, definition.bases))
    spellings = (re.search(r"[\w.:]+", text) for text in definition.decorator_texts)
    names = [last_name(found[0]) for found in spellings if found]
    implied = vocabulary.implied_decorators
    names += [implied[name] for name in (*bases, *names) if name in implied]
    mixins = [base for base in bases if base.endswith("Mixin") and is_permission(base)]
    return mixins + [
        name for name in names if not re.fullmatch(vocabulary.advisory_decorators, name)
    ]


def _lost_decorators(change: Change, old: Definition, new: Definition) -> list[str]:
    """Those that went, unless as many came. Only a permission can replace a permission."""
    was = Counter(change.moves.names.get(name, name) for name in _decorators(old))
    now = Counter(_decorators(new))
    lost = [name for name in was - now if not _has_moved(change, old, new, name)]
    added = list(now - was)
    if permissions := list(filter(is_permission, lost)):
        lost, added = permissions, list(filter(is_permission, added))
    return [f"`{name}`" for name in lost] if len(lost) > len(added) else []


def _has_moved(change: Change, old: Definition, new: Definition, decorator: str) -> bool:
    """Whether the body now calls a decorator, or its class or a new helper now has it."""
    if decorator in new.words - old.words or (new.owner and decorator in _decorators(new.owner)):
        return True
    called = (found for name in new.words for found in change.after.functions.get(name, []))
    helpers = (function for function in called if function not in change.moves.origins)
    return any(decorator in _decorators(helper) for helper in helpers)


def _lost_permissions(old: Definition, new: Definition) -> list[str]:
    """What a permission decorator asked for and no longer does, unless a new name may hold it."""
    (old_values, old_words), (new_values, new_words) = _permissions(old), _permissions(new)
    if not new_words or any(word.isidentifier() for word in new_words - old_words):
        return []
    lost = sorted(value.lstrip('"') for value in old_values - new_values)
    return [f"its demand for `{value}`" for value in lost]


def _permissions(definition: Definition) -> tuple[set[str], set[str]]:
    """The literals in its permission decorators, and all of their words."""
    values, written = set[str](), set[str]()
    for node in definition.decorators:
        if is_permission(node.text().partition("(")[0]):
            values.update(literals(node, definition.grammar))
            written.update(words(tokens(node)))
    return values, written
