"""Finds the functions that a change edits, and reads from them what the tracer and probe need.

The tracer and the probe in `inside/` run Python only. This module is the one place in `drift` that
picks the files for them, and that knows Python's syntax.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.source.definitions import Definition
from haltwright.source.grammar import parts
from haltwright.source.syntax import Source, field_text, line_of, nodes
from haltwright.source.tokens import Tokens, tokens

_TRACEABLE_SUFFIX = ".py"
_MOST_CONSTANTS = 60
# Adding or removing one of these matters for negative numbers, which are otherwise often invalid.
_SIGN_SENSITIVE = {"abs", "fabs", "int", "round", "floor", "ceil", "trunc", "fmod", "//", ">>"}
# The tracer gets no event when a statement that starts with one of these runs.
_UNTRACED = ("pass", "...", "global", "nonlocal", "try", "else", "finally")

Statement = tuple[Tokens, range]  # a simple statement or a block's header, and its lines


@dataclass(frozen=True)
class EditedFunction:
    """A product function as the head has it, and as the base had it."""

    old: Definition | None
    new: Definition
    is_identical: bool  # it differs only in layout, comments, names and place

    @property
    def key(self) -> str:
        return f"{self.new.path}::{self.new.name}"

    @property
    def constructor_key(self) -> str:
        return f"{self.key.rpartition('.')[0]}.__init__"

    @property
    def versions(self) -> list[Definition]:
        return [self.old, self.new] if self.old else [self.new]

    @property
    def is_traceable(self) -> bool:
        return self.new.path.endswith(_TRACEABLE_SUFFIX)


def edited_functions(change: Change) -> list[EditedFunction]:
    """The functions, in any language, that were added, moved or rewritten."""
    edited = []
    for function in _product_functions(change):
        old, new = function.old, function.new
        if not old or old.path != new.path or old.node.text() != new.node.text():
            edited.append(function)
    return edited


def _product_functions(change: Change) -> list[EditedFunction]:
    """Every product function in the changed files, edited or not."""
    moves, found = change.moves, {}
    for new in moves.after:
        if new.is_function and not new.is_local and change.is_product(new):
            old = moves.origins.get(new)
            is_identical = bool(old and _normal_form(old, moves.names) == _normal_form(new, {}))
            # Overloads and a property's setter share a name. Prefer the one that changed.
            if not is_identical or (new.path, new.name) not in found:
                found[new.path, new.name] = EditedFunction(old, new, is_identical)
    return list(found.values())


def _normal_form(function: Definition, renames: dict[str, str]) -> Tokens:
    """Tokens that are equal for two functions which differ only in layout and names."""
    found = list(function.shape)
    for node in (*(parameter.default for parameter in function.parameters), *function.decorators):
        found += [*tokens(node), ","]
    if function.node.text().startswith("async"):
        found.append("async")
    # The shape numbers names by first use, which would hide that two parameters were swapped.
    positions = {parameter.name: f"#{index}" for index, parameter in enumerate(function.parameters)}
    found += [positions[token] for token in function.tokens if token in positions]
    return tuple(renames.get(token, token) for token in found)


def comparable_functions(change: Change) -> list[EditedFunction]:
    """The functions that may behave differently, and whose versions take the same calls."""
    changed_names, reshaped = _rebound_names(change), reshaped_classes(change)
    comparable = []
    for function in _product_functions(change):
        old, new = function.old, function.new
        if not (old and function.is_traceable and _accepts_old_calls(old, new)):
            continue
        may_differ = (
            not function.is_identical
            or not changed_names.isdisjoint(old.tokens)
            or (old.owner and old.owner.name in reshaped)
        )
        # If a private function changes along with its calls, its callers are compared instead.
        if may_differ and (old.is_public or _calling_lines(old) <= _calling_lines(new)):
            comparable.append(function)
    return comparable


def _rebound_names(change: Change) -> set[str]:
    """The names that now stand for something else: edited constants, and redirected imports."""
    pairs = change.moves.pairs.items()
    names = {
        old.short_name for old, new in pairs if old.kind == "value" and old.tokens != new.tokens
    }
    for path in change.old.keys() & change.new.keys():
        if path.endswith(_TRACEABLE_SUFFIX):
            before, after = _imported_names(change.old[path]), _imported_names(change.new[path])
            names |= {name for name in before.keys() & after.keys() if before[name] != after[name]}
    return names


def _imported_names(source: Source) -> dict[str, tuple[str, str]]:
    return {
        field_text(node, "alias") or node.text(): (field_text(line, "module_name"), node.text())
        for line in source.nodes("import_statement", "import_from_statement")
        for node in line.field_children("name")
    }


def _accepts_old_calls(old: Definition, new: Definition) -> bool:
    """Renamed parameters can still be passed by position; removed or reordered ones cannot."""
    if len(new.parameters) < len(old.parameters) or bool(old.owner) != bool(new.owner):
        return False
    old_names = {parameter.name for parameter in old.parameters}
    for before, after in zip(old.parameters, new.parameters, strict=False):
        is_keyword_only = "keyword" in (before.passing, after.passing)
        if before.name != after.name and (after.name in old_names or is_keyword_only):
            return False
        if before.passing != after.passing and is_keyword_only:
            return False
    return all(parameter.optional for parameter in new.parameters[len(old.parameters) :])


def _calling_lines(function: Definition) -> set[str]:
    """The lines of its file that call a function, without its name, spaces and quotes."""
    call = re.compile(rf"(?<!def )\b{function.short_name}\(")
    lines = filter(call.search, function.source.lines)
    return {re.sub(r"""[\s"']""", "", call.sub("(", line)) for line in lines}


def reshaped_classes(change: Change) -> set[str]:
    """The classes whose instances no longer hold the same attributes, set in the same way."""
    return {
        old.name
        for old, new in change.moves.pairs.items()
        if old.kind == "type" and _attributes(old) != _attributes(new)
    }


def _attributes(owner: Definition) -> list[object]:
    """The names of a class's fields, and its constructor's assignments to `self`."""
    found: list[object] = [member.short_name for member in owner.members if member.kind == "value"]
    for member in owner.members:
        if member.short_name in ("__init__", "__post_init__"):
            assignments = nodes(member.node, ["assignment"])
            found += [tokens(node) for node in assignments if node.text().startswith("self.")]
    return found


def constants(change: Change, function: EditedFunction) -> list[object]:
    """Values worth trying as inputs: the literals in both versions and in the values they name."""
    old, new = function.versions[0], function.new
    found: list[object] = []
    if _SIGN_SENSITIVE.intersection(old.tokens) != _SIGN_SENSITIVE.intersection(new.tokens):
        found += [-1, -7]
    for version, others in ((old, change.moves.before), (new, change.moves.after)):
        found += _literals(version)
        for other in others:
            if other.kind == "value" and other.short_name in version.tokens:
                found += _literals(other)
    return list(dict.fromkeys(found))[:_MOST_CONSTANTS]


def _literals(definition: Definition) -> Iterator[object]:
    """Its short strings and its numbers. One that may be a limit comes with its neighbours."""
    for node in nodes(definition.node, ["integer", "float", "string"]):
        with suppress(ValueError, SyntaxError):
            value, parent = ast.literal_eval(node.text()), node.parent()
            if isinstance(value, str) and len(value) < 30:
                yield value
            elif isinstance(value, int | float) and abs(value) < 1e15 and parent:
                value = -value if parent.text() == f"-{node.text()}" else value
                if parent.kind() == "assignment" or "<" in parent.text() or ">" in parent.text():
                    yield from (value, value - 1, value + 1)
                elif value >= 0:  # a negative one is usually an index or a marker
                    yield value


def traced_statements(function: Definition) -> list[Statement]:
    """The statements of a function that the tracer can see run, in order."""
    candidates = nodes(function.node, ["elif_clause", "except_clause"])
    for block in nodes(function.node, ["block"]):
        candidates += parts(block)
    found = []
    for node in sorted(candidates, key=line_of):
        header = []
        for child in node.children():
            if child.kind() in (":", "block", "function_definition", "class_definition"):
                break
            header.append(child)
        if header and header[0].text() not in _UNTRACED:
            lines = range(line_of(node), header[-1].range().end.line + 2)
            found.append((tuple(token for child in header for token in tokens(child)), lines))
    return found
