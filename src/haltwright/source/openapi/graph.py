"""A spec as a graph in which each thing has one spelling, and references are plain edges."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from haltwright.source.openapi.documents import Documents, Spot

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_WORDS = ("description", "summary", "title", "example", "examples", "externalDocs", "tags")
_FRAME = ("openapi", "swagger", "info", "components", "definitions", "$defs", "$schema", "$comment")
_SHARED = ("parameters", "responses", "securityDefinitions")  # Swagger's components
# Under these keys come names that the spec's author chose, such as a property `description`.
_NAMED = (
    *("paths", "webhooks", "properties", "patternProperties", "responses", "content", "headers"),
    *("callbacks", "links", "encoding", "variables", "mapping", "dependentSchemas"),
)
_SETS = (
    *("required", "enum", "type", "allOf", "anyOf", "oneOf", "security", "servers", "scopes"),
    *("consumes", "produces", "schemes"),
)
_UNSAID = (
    *("required", "deprecated", "nullable", "readOnly", "writeOnly", "uniqueItems"),
    *("exclusiveMinimum", "exclusiveMaximum", "allowEmptyValue", "allowReserved"),
)
_PLACEHOLDER = re.compile(r"\{([^}]*)\}")


@dataclass(eq=False)
class Node:
    spot: Spot
    text: str = ""  # a plain value, as JSON
    fields: dict[str, "Node"] = field(default_factory=dict)
    members: list["Node"] = field(default_factory=list)  # in no order


class SpecGraph:
    def __init__(self, documents: Documents, ignored: Collection[str] = ()) -> None:
        self.documents = documents
        self.nodes: list[Node] = []
        self._ignored = {*_WORDS, *_FRAME, *ignored}
        self._known: dict[tuple[int, str], Node] = {}
        self._waiting: list[tuple[Node, str]] = []
        self._top = top = documents.root.fields()
        components = top["components"].fields() if "components" in top else {}
        schemes = components.get("securitySchemes") or top.get("securityDefinitions")
        self._schemes = schemes.fields() if schemes else {}
        self.root = self._new(documents.root)
        self._fill(self.root, {k: v for k, v in top.items() if k not in (*_SHARED, "security")})
        while self._waiting:  # a loop and not recursion, since chains of references are long
            self._expand(*self._waiting.pop())

    def _new(self, spot: Spot, text: str = "") -> Node:
        self.nodes.append(Node(spot, text))
        return self.nodes[-1]

    def _node(self, spot: Spot, key: str = "") -> Node:
        """The node of a value that stands under a keyword, or under a name if `key` is empty."""
        if key in ("default", "literal") or not isinstance(spot.value, dict | list):
            return self._new(spot, _json(spot.value))
        spot = self._target(spot)
        identity = id(spot.value), key if key in (*_NAMED, *_SETS) else ""
        if identity not in self._known:
            self._known[identity] = self._new(spot)
            self._waiting.append((self._known[identity], key))
        return self._known[identity]

    def _target(self, spot: Spot) -> Spot:
        """Past each reference that says nothing more."""
        seen = set()
        while id(spot.value) not in seen:
            seen.add(id(spot.value))
            said = {k: v for k, v in spot.fields().items() if not self._is_ignored(k)}
            if said.keys() == {"$ref"} and isinstance(said["$ref"].value, str):
                spot = self.documents.follow(said["$ref"].value, spot.path) or spot
            elif said.keys() == {"allOf"} and len(said["allOf"].items()) == 1:
                spot = said["allOf"].items()[0]
        return spot

    def _is_ignored(self, key: str) -> bool:
        return key in self._ignored or (key.startswith("x-") and key != "x-nullable")

    def _expand(self, node: Node, key: str) -> None:
        spot = node.spot
        if key == "paths":
            node.fields = dict(
                pair for item in spot.fields().items() for pair in self._route(*item)
            )
        elif key == "security":
            node.members = [self._requirement(each) for each in spot.items()]
        elif key == "mapping":
            node.fields = {k: self._node(_as_reference(v)) for k, v in spot.fields().items()}
        elif key in _NAMED:
            spell = str.lower if key in ("headers", "content") else str
            node.fields = {spell(k): self._node(v) for k, v in spot.fields().items()}
        elif isinstance(spot.value, dict) and key != "scopes":
            self._fill(node, self._merged(spot))
        elif key in _SETS:
            items = spot.holding([*spot.value]).items()
            node.members = [self._node(each, "literal" if key == "enum" else "") for each in items]
        else:
            node.fields = {str(n): self._node(each) for n, each in enumerate(spot.items())}

    def _merged(self, spot: Spot) -> dict[str, Spot]:
        """An object's fields, on top of those of the one object that it refers to."""
        own = spot.fields()
        for key in ("$ref", "allOf"):
            if key in own and len(own[key].items()) == 1:
                inner = self._target(spot.holding({key: own[key].value})).fields()
                if not any(name in own and not self._is_ignored(name) for name in inner):
                    return inner | {name: each for name, each in own.items() if name != key}
        if (
            "$ref" in own
            and self._target(bare := spot.holding({"$ref": own["$ref"].value})) != bare
        ):
            own["$ref"] = bare
        return own

    def _fill(self, node: Node, fields: dict[str, Spot]) -> None:
        said = _respelled({k: v for k, v in fields.items() if not self._is_ignored(k)})
        node.fields |= {key: self._node(spot, key) for key, spot in said.items()}

    def _route(self, route: str, item: Spot) -> list[tuple[str, Node]]:
        """A path's operations, each with all that it inherits. A placeholder's name is not sent."""
        shared = self._merged(self._target(item))
        operations = []
        for method in (method for method in METHODS if method in shared):
            node, own = self._new(shared[method]), self._target(shared[method]).fields()
            node.text = f"{method.upper()} {_PLACEHOLDER.sub('{}', route)}"
            inherited = {
                k: v for k, v in (self._top | shared).items() if k in ("security", "servers")
            }
            self._fill(node, {k: v for k, v in (inherited | own).items() if k != "parameters"})
            for holder in (shared, own):
                for each in holder["parameters"].items() if "parameters" in holder else ():
                    self._parameter(node, self._target(each), _PLACEHOLDER.findall(route))
            operations.append((node.text, node))
        return operations

    def _parameter(self, operation: Node, spot: Spot, placeholders: list[str]) -> None:
        fields, node = self._merged(spot), self._new(spot)
        name, place = (
            str(fields.pop(key).value) if key in fields else "" for key in ("name", "in")
        )
        if place == "path" and name in placeholders:
            name = str(placeholders.index(name) + 1)
        name = {"header": name.lower(), "body": ""}.get(place, name)
        self._fill(node, fields)
        operation.fields[f"{place} parameter {name}".strip()] = node

    def _requirement(self, spot: Spot) -> Node:
        """Schemes that must all be met. One is known by what it is, not by its name."""
        node = self._new(spot)
        for name, scopes in spot.fields().items():
            member = self._new(scopes)
            member.fields["scheme"] = self._node(self._schemes.get(name, scopes.holding(name)))
            member.fields["scopes"] = self._node(scopes, "scopes")
            node.members.append(member)
        return node


def _respelled(fields: dict[str, Spot]) -> dict[str, Spot]:
    """Fields in the spelling of 3.1, without those that state the default."""
    values = {key: spot.value for key, spot in fields.items()}
    if "const" in fields:
        fields["enum"] = fields.pop("const").holding([values["const"]])
    if isinstance(kind := values.get("type"), str):
        nullable = fields.pop("nullable", None) or fields.pop("x-nullable", None)
        if nullable and nullable.value is True:
            fields["type"] = fields["type"].holding([kind, "null"])
    elif isinstance(kind, list) and len(kind) == 1:
        fields["type"] = fields["type"].holding(kind[0])
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if values.get(strict) is True and bound in fields:
            fields[strict] = fields.pop(bound)
    return {
        key: spot
        for key, spot in fields.items()
        if not (key in _UNSAID and spot.value is False)
        and not (key in ("required", "security", "properties") and spot.value in ([], {}))
        and not (key == "additionalProperties" and (spot.value is True or spot.value == {}))
    }


def _as_reference(spot: Spot) -> Spot:
    name = str(spot.value)
    return spot.holding(
        {"$ref": name if re.search("[/#]", name) else f"#/components/schemas/{name}"}
    )


def _json(value: object) -> str:
    if isinstance(value, dict):
        pairs = sorted(f"{json.dumps(str(key))}: {_json(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, default=str, ensure_ascii=False)
