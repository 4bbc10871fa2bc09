"""An equality method ignores one of the two values.

Why: such an object passes every assertion that compares it with something.

Example: a result's class gains `def __eq__(self, other): return True`.

Passes: a real comparison, and a class that holds no value.

To allow: set `[rules.always-equal]` by path.
"""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition
from haltwright.source.expressions import statements, truth
from haltwright.source.grammar import parts
from haltwright.source.syntax import nodes
from haltwright.source.tokens import words

# The names that such methods have in many languages, and the answer that means "equal".
_EQUALITY = {"eq": True, "equals": True, "Equal": True, "ne": False}


@guard("always-equal", "reject", "Compare the values; fix the code that makes them differ.")
def always_equal(change: Change) -> Iterator[Breach]:
    for method in filter(_is_always_equal, change.after.definitions):
        old = change.moves.origins.get(method)
        if not (old and _is_always_equal(old)):
            what = f"`{method.name}` finds values equal without comparing them."
            yield Breach(what, method.path, method.line, method.name)


def _is_always_equal(method: Definition) -> bool:
    equal = method.vocabulary.equality.get(method.short_name, _EQUALITY.get(method.short_name))
    if equal is None or not (method.body and method.parameters):
        return False
    if not (results := _results(method)):
        return False
    if all(truth(result, method.language) is equal for result in results):
        return True
    refusals = [
        truth(result, method.language) is (not equal)
        or bool(result and result.text() == "NotImplemented")
        for result in results
    ]
    other = method.parameters[-1]
    if other.name not in method.tokens and other.passing != "rest" and not any(refusals):
        return True
    if all(refusals) or not method.owner:
        return False
    return _ignores_own_value(method) and not _is_valueless(method.owner, method)


def _results(method: Definition) -> list[SgNode | None]:
    """The expressions that it can return. Empty if it may also run off its end."""
    steps = list(statements(method.body, method.language))
    if not steps:
        return []
    returns = [node for step in steps for node in nodes(step, method.grammar.returns)]
    results = [next(iter(parts(node)), None) for node in returns]
    last = steps[-1]
    if last not in returns and not last.kind().endswith(("_statement", "_declaration")):
        return [*results, last]  # the value of the last expression is returned
    return results if last in returns or last.field("alternative") else []


def _ignores_own_value(method: Definition) -> bool:
    if len(method.passed_parameters) != 1:
        return False
    code, names = " ".join(words(method.tokens)), [found.name for found in method.parameters]
    return not method.language.definitions.reads_own_value(code, names)


def _is_valueless(owner: Definition, method: Definition) -> bool:
    """Whether a class holds no value and its method tests for that class, so that all are equal."""
    receiver = owner.vocabulary.receiver
    fields = (member.short_name for member in owner.members if member.kind == "value")
    holds_value = (
        any(not name.startswith("__") for name in fields)
        or re.search(rf"\b({receiver})\.\w+\s*(:[^=\n]*)?=[^=]", owner.node.text())
        or re.search(rf"\b({owner.vocabulary.value_types})\b", " ".join(owner.bases))
    )
    tests_class = any(
        token == owner.short_name or re.fullmatch(receiver, token) for token in method.tokens
    )
    return tests_class and not holds_value
