"""The functions that a change edits, and what their code says about telling inputs."""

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

_MOST_CONSTANTS = 60
# Adding or removing one of these matters for negative numbers, which are otherwise often invalid.
_SIGNED = frozenset(["abs", "fabs", "int", "round", "floor", "ceil", "trunc", "fmod", "//", ">>"])
# These leave no trace when they run.
_SILENT = ("pass", "...", "global", "nonlocal", "try", "else", "finally")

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
        return self.new.path.endswith(".py")


def edited_functions(change: Change) -> list[EditedFunction]:
    """Those that were added, moved or rewritten."""
    return [
        it
        for it in _functions(change)
        if not it.old or (it.old.path, it.old.node.text()) != (it.new.path, it.new.node.text())
    ]


def comparable_functions(change: Change) -> list[EditedFunction]:
    """The Python functions that may behave differently, and that both sides can call alike."""
    values, classes = _changed_values(change), reshaped_classes(change)
    return [
        it
        for it in _functions(change)
        if it.old and it.is_traceable and _takes_old_calls(it.old, it.new)
        if not it.is_identical
        or not values.isdisjoint(it.old.tokens)
        or (it.old.owner and it.old.owner.name in classes)
        if not _was_rewired(it.old, it.new)
    ]


def reshaped_classes(change: Change) -> set[str]:
    """The classes whose instances no longer hold the same attributes, set in the same way."""
    moves = change.moves

    def state(owner: Definition, members: list[Definition]) -> list[object]:
        own = [each for each in members if each.owner is owner]
        starts = (each.node for each in own if each.short_name in ("__init__", "__post_init__"))
        settings = [it for node in starts for it in nodes(node, ["assignment"])]
        named = [each.short_name for each in own if each.kind == "value"]
        return [*named, *(tokens(it) for it in settings if it.text().startswith("self."))]

    return {
        old.name
        for old, new in moves.pairs.items()
        if old.kind == "type" and state(old, moves.before) != state(new, moves.after)
    }


def constants(change: Change, it: EditedFunction) -> list[object]:
    """The literals in both versions and in the values that they name, with each limit's sides."""
    sides = [(it.old, change.moves.before), (it.new, change.moves.after)]
    was, now = (_SIGNED.intersection(each.tokens if each else ()) for each in (it.old, it.new))
    found: list[object] = [-1, -7] if was != now else []
    for function, symbols in sides:
        if function:
            named = [s for s in symbols if s.kind == "value" and s.short_name in function.tokens]
            found += [each for symbol in (function, *named) for each in _literals(symbol)]
    return list(dict.fromkeys(found))[:_MOST_CONSTANTS]


def _literals(symbol: Definition) -> Iterator[object]:
    for node in nodes(symbol.node, ["integer", "float", "string"]):
        with suppress(ValueError, SyntaxError):
            value, parent = ast.literal_eval(node.text()), node.parent()
            if isinstance(value, str) and len(value) < 30:
                yield value
            elif isinstance(value, int | float) and abs(value) < 1e15 and parent:
                value = -value if parent.text() == f"-{node.text()}" else value
                is_limit = parent.kind() == "assignment" or re.search("[<>]", parent.text())
                if is_limit or value >= 0:  # otherwise it is an index or a marker
                    yield from (value, value - 1, value + 1) if is_limit else (value,)


def _functions(change: Change) -> list[EditedFunction]:
    moves, found = change.moves, {}
    for new in moves.after:
        if new.is_function and not new.is_local and change.is_product(new):
            old = moves.origins.get(new)
            same = bool(old and _code(old, moves.names) == _code(new, {}))
            # Overloads and a property's setter share a name. The one that changed stands for all.
            if not same or (new.path, new.name) not in found:
                found[new.path, new.name] = EditedFunction(old, new, same)
    return list(found.values())


def _code(function: Definition, names: dict[str, str]) -> Tokens:
    defaults = [each.default for each in function.parameters]
    header = [token for node in (*defaults, *function.decorators) for token in (*tokens(node), ",")]
    header += ["async"] * function.node.text().startswith("async")
    order = {each.name: f"#{place}" for place, each in enumerate(function.parameters)}
    uses = [order[token] for token in function.tokens if token in order]
    return tuple(names.get(token, token) for token in (*function.shape, *header, *uses))


def _changed_values(change: Change) -> set[str]:
    """The names that now stand for something else: edited constants, and redirected imports."""
    pairs = change.moves.pairs.items()
    names = {
        old.short_name for old, new in pairs if old.kind == "value" and old.tokens != new.tokens
    }
    for path in change.old.keys() & change.new.keys():
        if path.endswith(".py"):
            old, new = _imported(change.old[path]), _imported(change.new[path])
            names |= {name for name in old.keys() & new.keys() if old[name] != new[name]}
    return names


def _imported(source: Source) -> dict[str, tuple[str, str]]:
    return {
        field_text(node, "alias") or node.text(): (field_text(line, "module_name"), node.text())
        for line in source.nodes("import_statement", "import_from_statement")
        for node in line.field_children("name")
    }


def _takes_old_calls(old: Definition, new: Definition) -> bool:
    """Renamed parameters are still passed by position; reordered ones cannot be."""
    if len(new.parameters) < len(old.parameters) or bool(old.owner) != bool(new.owner):
        return False
    names = {each.name for each in old.parameters}
    for before, after in zip(old.parameters, new.parameters, strict=False):
        is_by_name = "keyword" in (before.passing, after.passing)
        if before.name != after.name and (after.name in names or is_by_name):
            return False
        if before.passing != after.passing and is_by_name:
            return False
    return all(each.optional for each in new.parameters[len(old.parameters) :])


def _was_rewired(old: Definition, new: Definition) -> bool:
    """Whether it is private and its calls changed too, so that its callers answer for it."""

    def calls(function: Definition) -> set[str]:
        call = re.compile(rf"(?<!def )\b{function.short_name}\(")
        lines = filter(call.search, function.source.lines)
        return {re.sub(r"""[\s"']""", "", call.sub("(", line)) for line in lines}

    return not old.is_public and bool(calls(old) - calls(new))


def traced_statements(function: Definition) -> list[Statement]:
    found = []
    clauses = nodes(function.node, ["elif_clause", "except_clause"])
    blocks = nodes(function.node, ["block"])
    for node in [*clauses, *(each for block in blocks for each in parts(block))]:
        header = []
        for child in node.children():
            if child.kind() in (":", "block", "function_definition", "class_definition"):
                break
            header.append(child)
        if header and header[0].text() not in _SILENT:
            span = range(line_of(node), header[-1].range().end.line + 2)
            found.append((tuple(token for child in header for token in tokens(child)), span))
    return sorted(found, key=lambda statement: statement[1].start)
