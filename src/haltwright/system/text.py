"""The one way from a user's file to its text. `docs/limits.md` states the limits."""

import codecs
from pathlib import Path
from typing import BinaryIO

from haltwright.model.errors import HaltwrightError

LARGEST_FILE = 64 * 2**20
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MARK = "\ufeff"


class Unreadable(HaltwrightError):
    """A file is missing, malformed or beyond a limit. The message names it, and the cause."""


def read_document(path: Path) -> str:
    return decode_document(read_bytes(path), str(path))


def read_stream(stream: BinaryIO, name: str) -> str:
    return decode_document(stream.read(LARGEST_FILE + 1), name)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Unreadable(f"cannot read {path}: {error.strerror}") from None
    require_size(data, str(path))
    return data


def require_size(data: bytes, name: str, most: int = LARGEST_FILE) -> None:
    if len(data) > most:
        raise Unreadable(f"{name} is larger than {most // 2**20} MB")


def encoding_of(data: bytes) -> str:
    """UTF-8 or, after its mark, UTF-16. Either keeps the mark, so that the same bytes come back."""
    return _WIDE.get(data[:2], "utf-8")


def decode_document(data: bytes, name: str) -> str:
    """The text of what a person wrote, where a wrong guess would change its meaning."""
    require_size(data, name)
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = to_text(data[: error.start]).count("\n") + 1
        raise Unreadable(f"{name}, line {line}, is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text:
        raise Unreadable(f"{name} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return normalize_newlines(text)


def normalize_newlines(text: str) -> str:
    """Without a byte order mark, and with one kind of line end."""
    return text.removeprefix(_MARK).replace("\r\n", "\n").replace("\r", "\n")


def to_text(data: bytes) -> str:
    """The text of what a tool wrote, or of a file that is only searched. It never fails."""
    return data.decode(encoding_of(data), errors="replace").removeprefix(_MARK)
