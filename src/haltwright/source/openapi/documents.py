"""The files of a spec, and the references between them."""

import functools
import json
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line
from haltwright.system.files import decode

# YAML 1.2, which OpenAPI asks for: `no` and `2024-01-01` are strings, and `1e3` is a number.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": r"[-+]?(\.\d+|(0|[1-9]\d*)(\.\d*)?)([eE][-+]?\d+)?",
    "merge": r"<<",
}


class BadSpec(HaltwrightError):
    """A spec cannot be read."""


class Spot(NamedTuple):
    """A value, and where it is written."""

    value: Any
    path: str
    keys: tuple[str, ...] = ()

    def fields(self) -> dict[str, "Spot"]:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return {str(key): Spot(value, self.path, (*self.keys, str(key))) for key, value in pairs}

    def items(self) -> list["Spot"]:
        values = self.value if isinstance(self.value, list) else [self.value]
        return [self.holding(value) for value in values]

    def holding(self, value: Any) -> "Spot":
        return self._replace(value=value)


class Documents:
    def __init__(self, path: str, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self._load = functools.cache(self._parsed)
        self.root = Spot(self._load(path), path)
        if not self.root.fields().keys() & {"openapi", "swagger"}:
            raise BadSpec(f"{path} is not an OpenAPI spec: it has no `openapi` or `swagger` key")

    def follow(self, reference: str, origin: str) -> Spot | None:
        """What a `$ref` points at. One to another host is never fetched."""
        if re.match(r"\w+:|//", reference):
            return None
        file, _, pointer = unquote(reference).partition("#")
        path = (
            posixpath.normpath(posixpath.join(posixpath.dirname(origin), file)) if file else origin
        )
        value = self._load(path)
        keys = [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
        try:
            for key in keys:
                by_number = isinstance(value, list) or key not in value
                value = value[int(key) if by_number else key]
        except (LookupError, TypeError, ValueError):
            raise BadSpec(f"{origin} refers to `{reference}`, which does not exist") from None
        return Spot(value, path, tuple(keys))

    def line(self, spot: Spot) -> int:
        """The line of the last of its keys that can be found, each after the one before."""
        text, place = decode(self._read(spot.path) or b"", spot.path), 0
        for key in spot.keys:
            found = re.compile(rf"""(?<![\w/]){re.escape(key)}["']?\s*:""").search(text, place)
            place = found.end() if found else place
        return text.count("\n", 0, place) + 1

    def _parsed(self, path: str) -> Any:
        if (content := self._read(path)) is None:
            raise BadSpec(f"{path} does not exist")
        try:
            return _parse(decode(content, path))
        except (HaltwrightError, ValueError, RecursionError) as error:
            raise BadSpec(f"{path} is neither YAML nor JSON: {one_line(str(error))}") from None


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        import yaml  # slow to import, and most campaigns have no spec

    base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    loader: Any = type("Loader", (base,), {"yaml_implicit_resolvers": {}})
    for tag, pattern in _SCALARS.items():
        loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"), None)
    try:
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
