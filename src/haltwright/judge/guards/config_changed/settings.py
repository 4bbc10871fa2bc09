"""Puts a tool's settings in one form, whichever kind of file they were written in."""

import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from haltwright.source.grammar import parts
from haltwright.source.syntax import Source, field_text
from haltwright.source.tokens import tokens, words

Key = tuple[str, ...]
Settings = dict[Key, tuple[str, ...]]

_SELECTORS = ("module", "files", "name", "path")  # what tells the entries of a list of tables apart
_WRAPPERS = (
    "as_expression",
    "satisfies_expression",
    "parenthesized_expression",
    "return_statement",
)


def flatten(value: Any, key: Key = ()) -> Settings:
    """Give each value as its words, so that `a, b` in an INI file equals `["a", "b"]` in TOML."""
    settings: Settings = {}
    if isinstance(value, dict):
        for name, inner in value.items():
            settings |= flatten(inner, (*key, str(name)))
        return settings
    items = _as_list(value)
    for table in (item for item in items if isinstance(item, dict)):
        selector = next((name for name in _SELECTORS if name in table), "")
        rest = {name: item for name, item in table.items() if name != selector}
        for selected in _words(table[selector]) if selector else [""]:
            for name, found in flatten(rest, (*key, selected) if selected else key).items():
                # Ignore lists add up. Of any other setting, the last one counts.
                earlier = settings.get(name, ()) if name[-1] == "ignores" else ()
                settings[name] = (*earlier, *found)
    scalars = [item for item in items if not isinstance(item, dict)]
    if scalars or not items:
        settings[key] = _words(scalars)
    return settings


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(word for item in value for word in _words(item))
    text = "" if value is None else str(value)
    found = re.findall(r"[^\s,\"']+", re.sub(r"(?m)(^|\s)#.*", "", text))
    return tuple(word.lower() if word in ("True", "False") else word for word in found)


def exported_data(source: Source) -> Any:
    """What a JavaScript config file exports, as data. What needs running stays as its code."""
    statements = parts(source.root)
    constants = {}
    for node in (node for statement in statements for node in parts(statement)):
        value = node.field("value") if node.kind() == "variable_declarator" else None
        if value and value.kind() in ("object", "array", "string", *_WRAPPERS):
            constants[field_text(node, "name")] = value
    return [item for statement in statements for item in _statement(statement, constants)]


def _statement(statement: SgNode, constants: dict[str, SgNode]) -> Iterator[Any]:
    first = next(iter(parts(statement)), statement)
    value = statement.field("value") if statement.kind() == "export_statement" else None
    value = first.field("right") if field_text(first, "left") == "module.exports" else value
    if value:
        yield from _as_list(_data(value, constants))
    elif not (
        statement.kind() == "import_statement"
        or first.kind() == "string"  # as in "use strict"
        or field_text(first, "name") in constants
        or field_text(first, "value").startswith("require(")
    ):
        yield {"code": {_code(statement): True}}


def _data(node: SgNode, constants: dict[str, SgNode]) -> Any:
    kind, inner = node.kind(), parts(node)
    if kind == "identifier" and node.text() in constants:
        others = dict(constants)  # without this one, in case it refers to itself
        return _data(others.pop(node.text()), others)
    if kind in _WRAPPERS and inner:
        return _data(inner[0], constants)
    if kind == "arrow_function" and (body := node.field("body")) and body.kind() in _WRAPPERS:
        return _data(body, constants)
    if kind == "object":
        return dict(_member(member, constants) for member in inner)
    is_helper = re.search(r"(?i)(config|defineProject)$", field_text(node, "function"))
    if kind == "array" or is_helper:
        elements = parts(node.field("arguments")) if is_helper else inner
        return [item for element in elements for item in _as_list(_data(element, constants))]
    return node.text()[1:-1] if kind == "string" else _code(node)


def _member(member: SgNode, constants: dict[str, SgNode]) -> tuple[str, Any]:
    if value := member.field("value"):
        return field_text(member, "key").strip("'\""), _data(value, constants)
    if (name := member.text().removeprefix("...")) in constants:
        return name, _data(constants[name], {})
    return _code(member), True


def _code(node: SgNode) -> str:
    return "".join("".join(words(tokens(node))).replace('"', "").split())
