"""Reads the files of a spec, and follows the references between them."""

import functools
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from haltwright.source.data_formats import parse_json, parse_yaml
from haltwright.system.text import Unreadable, decode_document


class Entry(NamedTuple):
    """A value, and where it is written."""

    value: Any
    path: str
    keys: tuple[str, ...] = ()

    def fields(self) -> dict[str, "Entry"]:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return {str(key): Entry(value, self.path, (*self.keys, str(key))) for key, value in pairs}

    def items(self) -> list["Entry"]:
        values = self.value if isinstance(self.value, list) else [self.value]
        return [self.with_value(value) for value in values]

    def with_value(self, value: Any) -> "Entry":
        return self._replace(value=value)


class Documents:
    def __init__(self, path: str, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self._texts = functools.cache(self._read_text)
        self._load = functools.cache(self._parse)
        self.root = Entry(self._load(path), path)
        if not self.root.fields().keys() & {"openapi", "swagger"}:
            raise Unreadable(f"{path} is not an OpenAPI spec: it has no `openapi` or `swagger` key")

    def follow(self, reference: str, origin: str) -> Entry | None:
        """What a `$ref` points at. One to another host is never fetched."""
        if re.match(r"\w+:|//", reference):
            return None
        file, _, pointer = unquote(reference).partition("#")
        folder = posixpath.dirname(origin)
        path = posixpath.normpath(posixpath.join(folder, file)) if file else origin
        value = self._load(path)
        keys = [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
        try:
            for key in keys:
                by_number = isinstance(value, list) or key not in value  # YAML reads `404:` as 404
                value = value[int(key) if by_number else key]
        except (LookupError, TypeError, ValueError):
            raise Unreadable(f"{origin} refers to `{reference}`, which does not exist") from None
        return Entry(value, path, tuple(keys))

    def line(self, entry: Entry) -> int:
        """An entry's line. The parsers give no positions, so its keys are searched for in turn."""
        text, offset = self._texts(entry.path), 0
        for key in entry.keys:
            found = re.compile(rf"""(?<![\w/]){re.escape(key)}["']?\s*:""").search(text, offset)
            offset = found.end() if found else offset
        return text.count("\n", 0, offset) + 1

    def _read_text(self, path: str) -> str:
        if (content := self._read(path)) is None:
            raise Unreadable(f"{path} does not exist")
        return decode_document(content, path)

    def _parse(self, path: str) -> Any:
        text = self._texts(path)
        try:
            return parse_json(text, path)
        except Unreadable:
            if path.lower().endswith(".json"):
                raise
        return parse_yaml(text, path)
