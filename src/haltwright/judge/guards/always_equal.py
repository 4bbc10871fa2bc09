"""Objects that pass an assertion by agreeing with whatever they are compared to."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definitions
from haltwright.source.expressions import statements, truth
from haltwright.source.grammar import parts
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import words

# Each method, and the answer by which it agrees.
_EQUALITY = {
    **dict.fromkeys(["__eq__", "eq", "equals", "Equal"], True),
    **dict.fromkeys(["__ne__", "ne"], False),
}
# These uses of the object say nothing of its value.
_ABOUT_IDENTITY = re.compile(
    r"type self|self \. __class__|this \. constructor"
    r"|\b(self is( not)?|this [=!]==?) \w+(?! \.)\b"
)
_VALUE_TYPE = re.compile(r"\b(int|float|str|bytes|list|dict|set|tuple|Decimal)\b")
_ABOUT_TYPES = re.compile(r"if|else|return|instanceof|true|false|null|getClass|[A-Z]\w*|\W+")


@guard("always-equal", "reject", "Compare the values; fix the code that makes them differ.")
def always_equal(change: Change) -> Iterator[Breach]:
    for symbol in filter(_is_always_equal, change.after.definitions):
        old = change.moves.origins.get(symbol)
        if not (old and _is_always_equal(old)):
            what = f"`{symbol.name}` finds values equal without comparing them."
            yield Breach(what, symbol.path, symbol.line, symbol.name)


def _is_always_equal(method: Definition) -> bool:
    agreeing = _EQUALITY.get(method.short_name)
    if agreeing is None or not (method.is_function and method.body and method.parameters):
        return False
    if not (results := _results(method)):
        return False
    other = method.parameters[-1]
    if all(truth(it) is agreeing for it in results):
        return True
    refuses = [
        truth(it) is (not agreeing) or bool(it and it.text() == "NotImplemented") for it in results
    ]
    if other.name not in method.tokens and other.passing != "rest" and not any(refuses):
        return True
    return not all(refuses) and _ignores_itself(method) and not _is_marker(method)


def _results(method: Definition) -> list[SgNode | None]:
    """What it can return; nothing if it may also run off its end."""
    steps = list(statements(method.body))
    returning = "return_expression" if method.source.language.name == "rust" else "return_statement"
    returns = [it for step in steps for it in nodes(step, [returning])]
    results = [next(iter(parts(it)), None) for it in returns]
    if steps and not re.search(r"_statement$|_declaration$", steps[-1].kind()):
        return [*results, steps[-1]]  # a lambda, or Rust's last expression
    ends = steps and (steps[-1] in returns or steps[-1].field("alternative"))
    return results if ends else []


def _ignores_itself(method: Definition) -> bool:
    language, names = method.source.language.name, [it.name for it in method.parameters]
    if not method.owner or len(names) != 1 + (language in ("python", "rust")):
        return False
    said = _ABOUT_IDENTITY.sub("", " ".join(words(method.tokens))).split()
    if language == "java":  # it names its fields without `this`
        return all(word in names or _ABOUT_TYPES.fullmatch(word) for word in said)
    return {*names[:-1], "self", "this", "super"}.isdisjoint(said)


def _is_marker(method: Definition) -> bool:
    """Whether its class holds no value, and it asks for that class: then all are rightly equal."""
    assert method.owner
    owner = method.owner
    members = [it for it in definitions(method.path, method.source) if it.owner is owner]
    holds = any(it.kind == "value" and not it.short_name.startswith("__") for it in members)
    sets = re.search(r"\b(self|this)\.\w+\s*(:[^=\n]*)?=[^=]", owner.node.text())
    is_a_value = _VALUE_TYPE.search(field_text(owner.node, "superclasses"))
    asks = not {owner.short_name, "self", "this", "getClass"}.isdisjoint(method.tokens)
    return asks and not (holds or sets or is_a_value)
