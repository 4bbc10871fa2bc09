"""Small helpers for the text of messages."""

import re
from collections.abc import Iterable, Sequence

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Remove the escape codes and control characters that a terminal would obey."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def verbatim(text: str) -> str:
    """Return text for a person to approve: whole, and with any invisible character spelt out."""
    return text if text.isprintable() else repr(text)


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def tail(text: str, lines: int = 12) -> str:
    """Return the end of a log, indented to follow a message."""
    return "\n".join(f"  {line[:300]}" for line in printable(text).strip().splitlines()[-lines:])


def clip(text: str, size: int) -> str:
    """Shorten text to about `size` characters, keeping both ends."""
    if len(text) <= size:
        return text
    half = size // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def clip_longest(parts: Sequence[str], size: int, shortest: int) -> str:
    """Join the parts, and clip the longest, down to `shortest` at most, until the whole fits."""
    lengths = [len(part) for part in parts]
    most = max(lengths)
    while most > shortest and sum(min(length, most) for length in lengths) > size:
        most = most * 9 // 10
    return "".join(min(part, clip(part, most), key=len) for part in parts)


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def short_list(names: Iterable[str], most: int = 3) -> str:
    """Join the first few names, and say how many more there are."""
    listed = list(names)
    shown = ", ".join(listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most} more"


def first_lines(lines: Sequence[str], most: int) -> list[str]:
    """Return the first few lines, and one that says how many more there are."""
    return list(lines) if len(lines) <= most else [*lines[:most], f"and {len(lines) - most} more"]


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
    return f"{minutes // 60}h{minutes % 60:02}m"


def backtick_fence(text: str, shortest: int = 1) -> str:
    """Return a run of backticks that is longer than any in the text, to quote it in Markdown."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def slug(text: str, width: int = 40) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:width].strip("-")
