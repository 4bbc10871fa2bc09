"""Finds the differences between two definitions that could break code written for the old one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.definitions import Definition
from haltwright.source.expressions import literal
from haltwright.source.languages.code_reader import Parameter
from haltwright.source.namespaces import Modules
from haltwright.source.tokens import Tokens, tokens, words

Difference = tuple[Definition, str]  # where it shows, and a sentence
Members = dict[str, list[Definition]]  # empty for a member that has no definition


@dataclass(frozen=True)
class Comparison:
    base: Modules
    head: Modules

    def differences(self, old: list[Definition], new: list[Definition]) -> Iterator[Difference]:
        """Each list holds one name's definitions: overloads, accessors, or one per platform."""
        if not (old and new):
            return
        candidates = [found for found in new if found.kind == old[-1].kind]
        yield from min(
            (list(self._compare(old[-1], now)) for now in candidates), key=len, default=[]
        )
        if old[-1].is_function and not _is_property(old) and _is_property(new):
            yield new[0], f"`{new[0].name}` can no longer be called."
        elif _is_property(old) and new[-1].is_function and not _is_property(new):
            yield new[0], f"`{new[0].name}` is no longer a property."

    def _compare(self, old: Definition, new: Definition) -> Iterator[Difference]:
        if old.is_function:
            changes = list(self._signature(old, new, old.passed_parameters, new.passed_parameters))
            api = old.language.api
            if api.must_be_awaited(old.node) != api.must_be_awaited(new.node):
                changes.append("has changed whether it is `async`")
            yield from ((new, f"`{new.name}` {what}.") for what in changes)
        elif old.kind == "type":
            yield from self._compare_types(old, new)
        elif _is_setting(old) and not self._is_same_value(old, old.body, new, new.body):
            yield new, f"`{new.name}` has another default."

    def _compare_types(self, old: Definition, new: Definition) -> Iterator[Difference]:
        api = new.language.api
        was, now = _members(self.base, old), _members(self.head, new)
        is_record = api.is_record([*new.decorator_texts, *new.bases])
        for name, members in was.items():
            if name in now:
                yield from self.differences(members, now[name])
            elif not (name == api.constructor and is_record):
                yield (members or [old])[0], f"The public `{old.name}.{name}` is gone."
        if is_record and api.constructor not in now:
            written = was.get(api.constructor)
            before = written[-1].passed_parameters if written else _field_parameters(was)
            for what in self._signature(old, new, before, _field_parameters(now)) if before else ():
                # A field that went, or has another default, was already reported as a member.
                if written is not None or not re.search("default for|takes", what):
                    yield new, f"`{new.name}` {what}."
        for name in sorted(api.required_members(new.node) - api.required_members(old.node)):
            yield new, f"`{new.name}` now requires `{name}`."

    def _signature(
        self, old: Definition, new: Definition, was: list[Parameter], now: list[Parameter]
    ) -> Iterator[str]:
        """The ends of sentences that say how the parameters have changed."""
        api = new.language.api
        positional = [parameter for parameter in now if parameter.is_positional]
        matched = [_counterpart(before, index, now) for index, before in enumerate(was)]
        for index, (before, after) in enumerate(zip(was, matched, strict=True)):
            if after is None:
                yield f"no longer takes `{before.name}`"
            elif before.is_positional and positional[index : index + 1] != [after]:
                yield f"has moved `{before.name}` from its position"
            elif before.optional and not after.optional:
                yield f"now requires `{before.name}`"
            elif before.default and not self._is_same_value(
                old, before.default, new, api.real_default(new.node, after, before.default)
            ):
                yield f"has another default for `{before.name}`"
            elif api.is_narrower(before.type, after.type):
                yield f"has another type for `{before.name}`"
        for parameter in now:
            if parameter not in matched and not parameter.optional:
                yield f"now requires `{parameter.name}`"

    def _is_same_value(
        self, old: Definition, was: SgNode | None, new: Definition, now: SgNode | None
    ) -> bool:
        return bool(was and now and _value(self.base, old, was) == _value(self.head, new, now))


def _counterpart(before: Parameter, index: int, now: list[Parameter]) -> Parameter | None:
    """The new parameter that receives what callers passed to an old one."""
    if before.passing == "position":
        found = [after for after in now[index : index + 1] if after.is_positional]
    elif before.passing in ("rest", "keywords"):
        found = [after for after in now if after.passing == before.passing]
    else:
        named = [after for after in now if after.name == before.name]
        found = [after for after in named if after.passing in ("either", "keyword")]
    return found[0] if found else None


def _value(modules: Modules, user: Definition, node: SgNode, depth: int = 4) -> Tokens:
    """A default as it would be written with its constants filled in."""
    node = user.language.api.unwrap_default(node)
    if node.kind() in (*user.grammar.strings, *user.grammar.numbers):
        return (literal(node, user.grammar),)
    if depth and node.kind() == "identifier":
        found = modules.lookup(user.path, node.text())
        if found and found[-1].kind == "value" and found[-1].body:
            return _value(modules, found[-1], found[-1].body, depth - 1)
    written = words(tokens(node))
    if re.fullmatch(r"[\w.]+", node.text()):
        return written[-1:]  # `os.sep` and `sep` differ only in how they were imported
    is_call = node.kind() in user.grammar.calls
    return user.language.api.normalize_default(written) if is_call else written


def _members(modules: Modules, owner: Definition, depth: int = 8) -> Members:
    """A type's public members, with those that it inherits within the project."""
    inherited: Members = {}
    for name in reversed(owner.bases) if depth else ():
        found = modules.lookup(owner.path, name)
        if found and found[-1] is not owner:
            inherited |= _members(modules, found[-1], depth - 1)
    own: Members = {}
    for member in owner.members:
        if owner.language.definitions.is_public(member.node, member.short_name, is_member=True):
            own.setdefault(member.short_name, []).append(member)
    return {name: [] for name in owner.language.api.attributes(owner.node)} | inherited | own


def _field_parameters(members: Members) -> list[Parameter]:
    """The parameters of the constructor that a record gets from its fields."""
    fields = [found[-1] for found in members.values() if found and found[-1].kind == "value"]
    parameters = (
        field.language.api.field_parameter(field.node, field.short_name) for field in fields
    )
    return [parameter for parameter in parameters if parameter]


def _is_setting(value: Definition) -> bool:
    """Whether a value is a field with a default, or a class's plain constant."""
    if not (value.owner and value.body):
        return False
    is_field = bool(value.node.field("type") and value.node.field("right"))
    literals = (*value.grammar.strings, *value.grammar.numbers, "true", "false")
    return is_field or value.body.kind() in literals


def _is_property(accessors: list[Definition]) -> bool:
    return any(found.language.api.is_property(found.decorator_texts) for found in accessors)
