"""Turns bytes into text, and reads users' files within the limits in `docs/limits.md`."""

from pathlib import Path
from typing import BinaryIO

import webencodings

from haltwright.model.errors import HaltwrightError

LARGEST_FILE = 64 * 2**20


class Unreadable(HaltwrightError):
    """A file is missing, malformed or beyond a limit. The message names it, and the cause."""


def to_text(data: bytes, errors: str = "replace") -> str:
    """Decode as UTF-8, or as a byte order mark says. By default, invalid bytes become U+FFFD."""
    return str(webencodings.decode(data, "utf-8", errors)[0])


def encode_like(original: bytes, text: str) -> bytes:
    """Encode the new text of a document with the original's encoding and byte order mark."""
    old_text, encoding = webencodings.decode(original, "utf-8", "strict")
    return original.removesuffix(old_text.encode(encoding.name)) + text.encode(encoding.name)


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_document(data: bytes, name: str) -> str:
    """Decode a file that a person wrote. Invalid bytes are refused, since they carry meaning."""
    require_size(data, name)
    try:
        text = to_text(data, "strict")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        raise Unreadable(f"{name}, line {line}, is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text:
        raise Unreadable(f"{name} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return normalize_newlines(text)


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


def require_size(data: bytes, name: str, limit: int = LARGEST_FILE) -> None:
    if len(data) > limit:
        raise Unreadable(f"{name} is larger than {limit // 2**20} MB")
