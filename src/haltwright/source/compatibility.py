"""Whether code written against one definition still works with another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.definitions import Definition, definitions
from haltwright.source.expressions import literal
from haltwright.source.grammar import parts
from haltwright.source.namespaces import Modules
from haltwright.source.signatures import Parameter, parameters
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import Tokens, tokens, words

Difference = tuple[Definition, str]  # where it shows, and a sentence

_POSITIONAL = ("position", "either")
_RECORD = re.compile(r"dataclass|attrs?\.|define|frozen|NamedTuple")
_EMPTY: dict[Tokens, Tokens] = {("dict",): ("{", "}"), ("list",): ("[", "]"), ("tuple",): ()}
_MUTABLE = ("list", "dictionary", "set", "call")
_PRIMITIVES = {"string", "number", "boolean", "bigint", "null", "undefined", "void"}


@dataclass(frozen=True)
class Comparison:
    base: Modules
    head: Modules

    def differences(self, old: list[Definition], new: list[Definition]) -> Iterator[Difference]:
        """Each list holds one name's definitions: overloads, accessors, or one per platform."""
        for was in old[-1:]:
            alike = [it for it in new if it.kind == was.kind]
            found = [list(self._between(was, now)) for now in alike]
            yield from min(found, key=len, default=[])
        if old and new and old[-1].is_function and not _is_property(old) and _is_property(new):
            yield new[0], f"`{new[0].name}` can no longer be called."
        elif _is_property(old) and new and new[-1].is_function and not _is_property(new):
            yield new[0], f"`{new[0].name}` is no longer a property."

    def _between(self, old: Definition, new: Definition) -> Iterator[Difference]:
        if old.is_function:
            changes = list(self._signature(old, new, _arguments(old), _arguments(new)))
            if _is_async(old) != _is_async(new) and old.source.language.name == "python":
                changes.append("has changed whether it is `async`")
            yield from ((new, f"`{new.name}` {what}.") for what in changes)
        elif old.kind == "type":
            yield from self._type(old, new)
        elif (
            old.owner
            and old.body
            and _is_setting(old)
            and not self._same(old, old.body, new, new.body)
        ):
            yield new, f"`{new.name}` has another default."

    def _type(self, old: Definition, new: Definition) -> Iterator[Difference]:
        was, now = _members(self.base, old), _members(self.head, new)
        for name, members in was.items():
            if name in now:
                yield from self.differences(members, now[name])
            elif not (name == "__init__" and _is_record(new)):
                yield (members or [old])[0], f"The public `{old.name}.{name}` is gone."
        if _is_record(new) and "__init__" not in now:
            before = _arguments(was["__init__"][-1]) if was.get("__init__") else _fields(was)
            changes = self._signature(old, new, before, _fields(now)) if before else ()
            fresh = (
                what
                for what in changes
                if "__init__" in was or not re.search("default for|takes", what)
            )
            yield from ((new, f"`{new.name}` {what}.") for what in fresh)
        if new.node.kind() == "interface_declaration":
            for name in sorted(_required(new) - _required(old)):
                yield new, f"`{new.name}` now requires `{name}`."

    def _signature(
        self, old: Definition, new: Definition, was: list[Parameter], now: list[Parameter]
    ) -> Iterator[str]:
        slots = [it for it in now if it.passing in _POSITIONAL]
        matched = []
        for index, before in enumerate(was):
            after = _counterpart(before, index, now)
            matched.append(after)
            if after is None:
                yield f"no longer takes `{before.name}`"
            elif before.passing in _POSITIONAL and slots[index : index + 1] != [after]:
                yield f"has moved `{before.name}` from its position"
            elif before.optional and not after.optional:
                yield f"now requires `{before.name}`"
            elif before.default and not self._same(old, before.default, new, after.default):
                yield f"has another default for `{before.name}`"
            elif _is_narrower(before.type, after.type):
                yield f"has another type for `{before.name}`"
        yield from (
            f"now requires `{it.name}`" for it in now if it not in matched and not it.optional
        )

    def _same(self, old: Definition, was: SgNode, new: Definition, now: SgNode | None) -> bool:
        if now and now.kind() == "none" and was.kind() in _MUTABLE:
            now = _filled_in(new, now) or now
        return now is not None and _value(self.base, old, was) == _value(self.head, new, now)


def _counterpart(before: Parameter, index: int, now: list[Parameter]) -> Parameter | None:
    if before.passing == "position":
        return next((it for it in now[index : index + 1] if it.passing in _POSITIONAL), None)
    if before.passing in ("rest", "keywords"):
        return next((it for it in now if it.passing == before.passing), None)
    named = (it for it in now if it.passing in ("either", "keyword") and it.name == before.name)
    return next(named, None)


def _filled_in(function: Definition, default: SgNode) -> SgNode | None:
    """What a body puts in place of a default of None, which is how to write a mutable one."""
    name = next((it.name for it in function.parameters if it.default == default), None)
    for statement in parts(function.body) if name else ():
        for node in nodes(statement, ["assignment"])[:1]:
            if field_text(node, "left") == name and f"{name} is None" in statement.text():
                value = node.field("right")
                is_choice = value and value.kind() == "conditional_expression"
                return parts(value)[0] if is_choice else value
    return None


def _value(modules: Modules, user: Definition, node: SgNode, depth: int = 4) -> Tokens:
    """A default as it would be written with its constants filled in."""
    if node.kind() in (*user.grammar.strings, *user.grammar.numbers):
        return (literal(node, user.grammar),)
    found = (
        modules.lookup(user.path, node.text()) if node.kind() == "identifier" and depth else None
    )
    if found and found[-1].kind == "value" and found[-1].body:
        return _value(modules, found[-1], found[-1].body, depth - 1)
    plain = re.fullmatch(r"(?:\w+\.)?[fF]ield\(\s*default\s*=[^,]*,?\s*\)", node.text())
    if plain and (argument := parts(node.field("arguments"))[0].field("value")):
        return _value(modules, user, argument, depth)
    written = words(tokens(node))
    if re.fullmatch(r"[\w.]+", node.text()):
        return written[-1:]  # `os.sep` and `sep` differ only in how they were imported
    return _EMPTY.get(written, written) if node.kind() == "call" else written


def _members(modules: Modules, owner: Definition, depth: int = 8) -> dict[str, list[Definition]]:
    """A type's public members, with those that it inherits within the project."""
    found: dict[str, list[Definition]] = {}
    for name in reversed(_bases(owner)) if depth else ():
        for base in (modules.lookup(owner.path, name) or [])[-1:]:
            found |= _members(modules, base, depth - 1) if base is not owner else {}
    own = defaultdict(list)
    for it in definitions(owner.path, owner.source):
        if it.owner and it.owner.node == owner.node and _is_visible(it):
            own[it.short_name].append(it)
    return {name: [] for name in _attributes(owner)} | found | own


def _is_visible(member: Definition) -> bool:
    name = member.short_name
    is_private = re.match(r"\s*private\b", member.node.text()) or name[0] in "_#"
    return not is_private or (member.is_function and name.endswith("__"))


def _bases(owner: Definition) -> list[str]:
    if listed := owner.node.field("superclasses"):
        return [it.text().partition("[")[0] for it in parts(listed)]
    heading = re.search(r"\bextends\b([^{]*)", owner.node.text().partition("{")[0])
    return re.findall(r"\w+", heading[1]) if heading else []


def _attributes(owner: Definition) -> list[str]:
    """Members that are no symbols: what a constructor sets, and what an interface or enum lists."""
    if owner.source.language.name == "python":
        methods = (it for it in definitions(owner.path, owner.source) if it.owner is owner)
        setting = [it.node for it in methods if it.short_name in ("__init__", "__post_init__")]
        targets = [field_text(it, "left") for node in setting for it in nodes(node, ["assignment"])]
        return re.findall(r"\bself\.([A-Za-z]\w*)(?![\w.\[])", " ".join(targets))
    if owner.node.kind().endswith("class_declaration"):
        return re.findall(r"[(,]\s*(?:public|readonly)\s+(?:readonly\s+)?(\w+)", owner.node.text())
    listed = parts(owner.body) if owner.body and owner.body.text().startswith("{") else []
    return [name for it in listed if (name := field_text(it, "name") or it.text()).isidentifier()]


def _required(interface: Definition) -> set[str]:
    members = (it for it in parts(interface.body) if "?" not in [c.text() for c in it.children()])
    return {field_text(it, "name") for it in members} - {""}


def _fields(members: dict[str, list[Definition]]) -> list[Parameter]:
    """The parameters that a dataclass's fields amount to."""
    fields = (it[-1] for it in members.values() if it and it[-1].kind == "value")
    return [
        Parameter(
            it.short_name,
            "keyword" if "kw_only" in it.node.text() else "either",
            default,
            bool(default),
        )
        for it in fields
        if it.node.field("type") and "ClassVar" not in field_text(it.node, "type")
        for default in [it.node.field("right")]
    ]


def _arguments(function: Definition) -> list[Parameter]:
    listed = parameters(function.function_node)
    is_static = any("staticmethod" in it.text() for it in function.decorators)
    bound = function.owner and function.source.language.name == "python" and not is_static
    return listed[1:] if bound and listed and listed[0].passing in _POSITIONAL else listed


def _is_setting(value: Definition) -> bool:
    """A field with a default, or a class's plain constant. Other values are how it works."""
    kinds = (*value.grammar.strings, *value.grammar.numbers, "true", "false")
    is_field = bool(value.node.field("type") and value.node.field("right"))
    return is_field or bool(value.body and value.body.kind() in kinds)


def _is_record(owner: Definition) -> bool:
    return bool(_RECORD.search(" ".join([*(it.text() for it in owner.decorators), *_bases(owner)])))


def _is_property(definitions: list[Definition]) -> bool:
    return any("property" in node.text() for it in definitions for node in it.decorators)


def _is_async(function: Definition) -> bool:
    return function.node.text().startswith("async ")


def _is_narrower(old: str, new: str) -> bool:
    """Only unions of primitives are compared: any other type could be an alias of the same."""
    was, now = ({it.strip() for it in text.split("|")} for text in (old, new))
    return was | now <= _PRIMITIVES and not was <= now
