"""Turns a spec into a graph in which each thing has one spelling, and references are edges."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from haltwright.source.openapi.documents import Documents, Entry

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PROSE_KEYS = ("description", "summary", "title", "example", "examples", "externalDocs", "tags")
_STRUCTURE_KEYS = (
    "openapi",
    "swagger",
    "info",
    "components",
    "definitions",
    "$defs",
    "$schema",
    "$comment",
)
_SWAGGER_COMPONENTS = ("parameters", "responses", "securityDefinitions")
# Under these keys come names that the spec's author chose, such as a property `description`.
_MAP_KEYS = (
    *("paths", "webhooks", "properties", "patternProperties", "responses", "content", "headers"),
    *("callbacks", "links", "encoding", "variables", "mapping", "dependentSchemas"),
)
_SET_KEYS = (
    *("required", "enum", "type", "allOf", "anyOf", "oneOf", "security", "servers", "scopes"),
    *("consumes", "produces", "schemes"),
)
_FALSE_BY_DEFAULT = (
    *("required", "deprecated", "nullable", "readOnly", "writeOnly", "uniqueItems"),
    *("exclusiveMinimum", "exclusiveMaximum", "allowEmptyValue", "allowReserved"),
)
_PLACEHOLDER = re.compile(r"\{([^}]*)\}")


@dataclass(eq=False)
class Node:
    entry: Entry
    text: str = ""  # a plain value, as JSON
    fields: dict[str, "Node"] = field(default_factory=dict)
    members: list["Node"] = field(default_factory=list)  # in no order


class SpecGraph:
    def __init__(self, documents: Documents, ignored: Collection[str] = ()) -> None:
        self.documents = documents
        self.nodes: list[Node] = []
        self._ignored = {*_PROSE_KEYS, *_STRUCTURE_KEYS, *ignored}
        self._known: dict[tuple[int, str], Node] = {}
        self._unexpanded: list[tuple[Node, str]] = []
        self._top = top = documents.root.fields()
        components = top["components"].fields() if "components" in top else {}
        schemes = components.get("securitySchemes") or top.get("securityDefinitions")
        self._schemes = schemes.fields() if schemes else {}
        self.root = self._add_node(documents.root)
        self._fill(self.root, _without(top, *_SWAGGER_COMPONENTS, "security"))
        while self._unexpanded:  # a loop and not recursion, since chains of references are long
            self._expand(*self._unexpanded.pop())

    def _add_node(self, entry: Entry, text: str = "") -> Node:
        self.nodes.append(Node(entry, text))
        return self.nodes[-1]

    def _node(self, entry: Entry, key: str = "") -> Node:
        """The node of a value. `key` is its keyword, or empty under a name of the author's."""
        if key in ("default", "literal") or not isinstance(entry.value, dict | list):
            return self._add_node(entry, _canonical_json(entry.value))
        entry = self._dereference(entry)
        identity = id(entry.value), key if key in (*_MAP_KEYS, *_SET_KEYS) else ""
        if identity not in self._known:
            self._known[identity] = self._add_node(entry)
            self._unexpanded.append((self._known[identity], key))
        return self._known[identity]

    def _dereference(self, entry: Entry) -> Entry:
        """Follow each `$ref`, or `allOf` of one schema, that has nothing beside it."""
        seen = set()
        while id(entry.value) not in seen:
            seen.add(id(entry.value))
            fields = self._significant(entry.fields())
            if fields.keys() == {"$ref"} and isinstance(fields["$ref"].value, str):
                entry = self.documents.follow(fields["$ref"].value, entry.path) or entry
            elif fields.keys() == {"allOf"} and len(fields["allOf"].items()) == 1:
                entry = fields["allOf"].items()[0]
        return entry

    def _significant(self, fields: dict[str, Entry]) -> dict[str, Entry]:
        extensions = [key for key in fields if key.startswith("x-") and key != "x-nullable"]
        return _without(fields, *self._ignored, *extensions)

    def _expand(self, node: Node, key: str) -> None:
        """Give a node its children, according to the keyword that it is under."""
        entry, fields = node.entry, node.entry.fields()
        if key == "paths":
            for route, item in fields.items():
                node.fields |= self._operations(route, item)
        elif key == "security":
            node.members = [self._security_requirement(item) for item in entry.items()]
        elif key == "mapping":
            node.fields = {name: self._node(_as_reference(fields[name])) for name in fields}
        elif key in _MAP_KEYS:
            spell = str.lower if key in ("headers", "content") else str
            node.fields = {spell(name): self._node(child) for name, child in fields.items()}
        elif isinstance(entry.value, dict) and key != "scopes":
            self._fill(node, self._merged_fields(entry))
        elif key in _SET_KEYS:
            items = entry.with_value([*entry.value]).items()
            node.members = [self._node(item, "literal" if key == "enum" else "") for item in items]
        else:
            node.fields = {str(index): self._node(item) for index, item in enumerate(entry.items())}

    def _merged_fields(self, entry: Entry) -> dict[str, Entry]:
        """An object's fields, on top of those of the one object that it refers to."""
        own = entry.fields()
        for key in ("$ref", "allOf"):
            if key in own and len(own[key].items()) == 1:
                inner = self._dereference(entry.with_value({key: own[key].value})).fields()
                if own.keys().isdisjoint(self._significant(inner)):
                    return inner | _without(own, key)
        if "$ref" in own:  # it overrides some of its target's fields, so both are compared
            reference = entry.with_value({"$ref": own["$ref"].value})
            if self._dereference(reference) != reference:
                own["$ref"] = reference
        return own

    def _fill(self, node: Node, fields: dict[str, Entry]) -> None:
        for key, entry in _normalize(self._significant(fields)).items():
            node.fields[key] = self._node(entry, key)

    def _operations(self, route: str, item: Entry) -> dict[str, Node]:
        """A path's operations, each with all that it inherits."""
        shared = self._merged_fields(self._dereference(item))
        outer = self._top | shared
        inherited = {key: outer[key] for key in outer if key in ("security", "servers")}
        operations = {}
        for method in _METHODS:
            if method not in shared:
                continue
            name = f"{method.upper()} {_PLACEHOLDER.sub('{}', route)}"  # clients send no such name
            node = operations[name] = self._add_node(shared[method], name)
            own = self._dereference(shared[method]).fields()
            self._fill(node, _without(inherited | own, "parameters"))
            for fields in (shared, own):
                for entry in fields["parameters"].items() if "parameters" in fields else ():
                    self._add_parameter(node, self._dereference(entry), _PLACEHOLDER.findall(route))
        return operations

    def _add_parameter(self, operation: Node, entry: Entry, placeholders: list[str]) -> None:
        fields, node = self._merged_fields(entry), self._add_node(entry)
        name = str(fields.pop("name").value) if "name" in fields else ""
        place = str(fields.pop("in").value) if "in" in fields else ""
        if place == "path" and name in placeholders:
            name = str(placeholders.index(name) + 1)
        name = {"header": name.lower(), "body": ""}.get(place, name)
        self._fill(node, fields)
        operation.fields[f"{place} parameter {name}".strip()] = node

    def _security_requirement(self, entry: Entry) -> Node:
        """Schemes that must all be met. One is known by what it is, not by its name."""
        node = self._add_node(entry)
        for name, scopes in entry.fields().items():
            member = self._add_node(scopes)
            member.fields["scheme"] = self._node(self._schemes.get(name, scopes.with_value(name)))
            member.fields["scopes"] = self._node(scopes, "scopes")
            node.members.append(member)
        return node


def _normalize(fields: dict[str, Entry]) -> dict[str, Entry]:
    """Fields in the spelling of 3.1, without those that state the default."""
    values = {key: entry.value for key, entry in fields.items()}
    if "const" in fields:
        fields["enum"] = fields.pop("const").with_value([values["const"]])
    if isinstance(kind := values.get("type"), str):
        nullable = fields.pop("nullable", None) or fields.pop("x-nullable", None)
        if nullable and nullable.value is True:
            fields["type"] = fields["type"].with_value([kind, "null"])
    elif isinstance(kind, list) and len(kind) == 1:
        fields["type"] = fields["type"].with_value(kind[0])
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if values.get(strict) is True and bound in fields:
            fields[strict] = fields.pop(bound)
    return {key: entry for key, entry in fields.items() if not _is_default(key, entry.value)}


def _is_default(key: str, value: object) -> bool:
    if key == "additionalProperties":
        return value is True or value == {}
    if key in ("required", "security", "properties") and value in ([], {}):
        return True
    return key in _FALSE_BY_DEFAULT and value is False


def _without(fields: dict[str, Entry], *keys: str) -> dict[str, Entry]:
    return {key: entry for key, entry in fields.items() if key not in keys}


def _as_reference(entry: Entry) -> Entry:
    """A discriminator's mapping holds a reference, or only the name of a schema."""
    name = str(entry.value)
    reference = name if "/" in name or "#" in name else f"#/components/schemas/{name}"
    return entry.with_value({"$ref": reference})


def _canonical_json(value: object) -> str:
    if isinstance(value, dict):
        pairs = sorted(f"{json.dumps(str(key))}: {_canonical_json(value[key])}" for key in value)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_canonical_json, value))}]"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, default=str, ensure_ascii=False)
