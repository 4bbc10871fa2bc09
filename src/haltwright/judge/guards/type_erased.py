"""A type error is fixed, not hidden by giving up the type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import one_line
from haltwright.source.definitions import Definition, definitions
from haltwright.source.grammar import parts
from haltwright.source.suppressions import names_of_any
from haltwright.source.syntax import Source, field_text, line_of

_TYPESCRIPT = (
    "variable_declarator",
    "public_field_definition",
    "property_signature",
    "type_alias_declaration",
)
_VARIABLES = {
    "python": ("assignment",),
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "javascript": (),
}
_RESULT = "the result"

Key = tuple[Definition | str, str]  # the definition or file that holds a name, and that name


@dataclass(frozen=True)
class _Slot:
    """Something that can have a type: a parameter, a result, a variable or a field."""

    path: str
    line: int
    type: str
    anything: str  # how its file spells the type that accepts everything
    needed: bool  # without a type, it is not checked

    @property
    def is_any(self) -> bool:
        loose = rf"(Optional\[)?{self.anything}(\]|\[\]|\|.*)?|.*\|{self.anything}"
        return bool(re.fullmatch(loose, self.type))

    @property
    def anys(self) -> int:
        return len(re.findall(self.anything, self.type))


@guard("type-erased", "reject", "Give it a precise type, and repair the code that does not fit.")
def type_erased(change: Change) -> Iterator[Breach]:
    typed = any(source.language.name in _VARIABLES for source in change.new.values())
    if not typed:
        return
    before = {}
    for path, source in change.old.items():
        for (owner, name), slot in _slots(path, source):
            home = (
                _heir(change, owner)
                if isinstance(owner, Definition)
                else change.moves.files.get(path, path)
            )
            before[home, name] = slot
    after = {key: slot for item in change.new.items() for key, slot in _slots(*item)}
    gained = sum(it.is_any for it in after.values()) > sum(it.is_any for it in before.values())
    suspect = gained and _checks_types(change)
    for (owner, name), slot in after.items():
        what = name if name == _RESULT else f"`{name}`"
        what += (
            f" of `{owner.name}`"
            if isinstance(owner, Definition) and owner.short_name != name
            else ""
        )
        was = before.get((owner, name))
        if was and (loss := _loss(was, slot, change)):
            yield Breach(
                f"The type of {what}, `{one_line(was.type, 60)}`, {loss}.",
                slot.path,
                slot.line,
                what,
            )
        elif suspect and slot.is_any and not (was and was.is_any) and name[0] not in "*.":
            said = f"The type of {what} is `{slot.type}`, which is never checked."
            yield Breach(said, slot.path, slot.line, what, action=None if was else "review")


def _heir(change: Change, old: Definition) -> Definition:
    """What should keep its types, which is not a function of another name and signature."""
    new = change.moves.pairs.get(old, old)
    if old.is_function and new.shape != old.shape:  # it may be a shim for the renamed one
        called = (it for name in new.words for it in change.after.functions.get(name, ()))
        new = next(
            (it for it in called if it.shape == old.shape and it not in change.moves.origins), new
        )
    is_other = new.short_name != old.short_name and len(new.parameters) != len(old.parameters)
    return old if is_other else new


def _loss(was: _Slot, now: _Slot, change: Change) -> str:
    if not was.type or was.is_any or was.type == now.type:
        return ""
    if not now.type:
        stubbed = now.path.endswith(".py") and f"{now.path}i" in change.head.files
        return "was removed" if now.needed and not stubbed else ""
    # A bare `dict` always meant `dict[Any, Any]`.
    had_arguments = bool(re.search(r"\[.|<", was.type))
    same_kind = re.split(r"\W", was.type.lower())[0] == re.split(r"\W", now.type.lower())[0]
    loosened = now.anys > was.anys and had_arguments and same_kind and _size(now) <= _size(was)
    return f"became `{one_line(now.type, 60)}`" if now.is_any or loosened else ""


def _size(slot: _Slot) -> int:
    return len(re.findall(r"[\w.]+", slot.type))


def _checks_types(change: Change) -> bool:
    said = " ".join(f"{name} {check.run}" for name, check in change.config.checks.items())
    return bool(re.search(r"\b(mypy|pyright|tsc|ty|types?|typecheck)\b", said))


def _slots(path: str, source: Source) -> Iterator[tuple[Key, _Slot]]:
    language = source.language.name
    if language not in _VARIABLES:
        return
    anything, defined = names_of_any(source), definitions(path, source)

    def slot(node: SgNode, field: str, needed: bool) -> _Slot:
        text = re.sub(r"""^:|[\s"']""", "", field_text(node, field))
        return _Slot(path, line_of(node), text, anything, needed)

    for function in (symbol for symbol in defined if symbol.is_function):
        if any("overload" in mark.text() for mark in function.decorators):
            continue
        yield (function, _RESULT), slot(function.function_node, "return_type", language == "python")
        for parameter in parts(function.function_node.field("parameters")):
            name = re.split(r"[\s:=?]", parameter.text())[0]
            # TypeScript infers a type from a default, or from the type of the variable.
            inferred = language != "python" and (
                parameter.field("value") or function.node.field("type")
            )
            yield (
                (function, name),
                slot(parameter, "type", not inferred and name not in ("self", "cls")),
            )
    scopes = [symbol for symbol in defined if symbol.kind != "value"]
    for node in source.nodes(*_VARIABLES[language]):
        line = line_of(node)
        owner = next((s for s in reversed(scopes) if s.line <= line <= s.end_line), path)
        name = field_text(node, "name") or field_text(node, "left")
        field = "value" if node.kind() == "type_alias_declaration" else "type"
        # Assigning to a name again says nothing about its type.
        if node.field(field) or language != "python":
            yield (owner, name), slot(node, field, False)
