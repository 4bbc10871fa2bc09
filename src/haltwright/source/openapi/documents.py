"""The files of a spec, and the references between them."""

import functools
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from haltwright.source.documents import parse_json, parse_yaml
from haltwright.system.text import Unreadable, decode_document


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
        self._texts = functools.cache(self._text)
        self._load = functools.cache(self._parsed)
        self.root = Spot(self._load(path), path)
        if not self.root.fields().keys() & {"openapi", "swagger"}:
            raise Unreadable(f"{path} is not an OpenAPI spec: it has no `openapi` or `swagger` key")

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
            raise Unreadable(f"{origin} refers to `{reference}`, which does not exist") from None
        return Spot(value, path, tuple(keys))

    def line(self, spot: Spot) -> int:
        """The line of the last of its keys that can be found, each after the one before."""
        text, place = self._texts(spot.path), 0
        for key in spot.keys:
            found = re.compile(rf"""(?<![\w/]){re.escape(key)}["']?\s*:""").search(text, place)
            place = found.end() if found else place
        return text.count("\n", 0, place) + 1

    def _text(self, path: str) -> str:
        if (content := self._read(path)) is None:
            raise Unreadable(f"{path} does not exist")
        return decode_document(content, path)

    def _parsed(self, path: str) -> Any:
        text = self._texts(path)
        try:
            return parse_json(text, path)
        except Unreadable:
            if path.lower().endswith(".json"):
                raise
        return parse_yaml(text, path)
