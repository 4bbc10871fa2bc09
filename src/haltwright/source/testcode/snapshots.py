"""Reads the snapshots of Jest and Vitest, and compares them across the two formats."""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass

from ast_grep_py import SgRoot

SNAPSHOT, ERROR_SNAPSHOT = "prints as", "throws what prints as"  # the relations of inline ones

# Up to version 28, Jest named plain objects and arrays, and escaped quotes and backslashes.
# Vitest escaped them too before version 1.
_OLD_PROTOTYPE = re.compile(r"(^ *|[\"\])]: |=> |=\{)(?:Object|Array) (?=[{\[])", re.MULTILINE)
_OLD_ESCAPE = re.compile(r'\\\\(\\\\)|\\\\?(")')
_MOCK_NAME = re.compile(r"\[MockFunction [^\]\n]+\]")
_ERROR = re.compile(r"\[[\w$]+: (.*)\]", re.DOTALL)


@dataclass(frozen=True)
class SnapshotFile:
    runner: str
    # By the words of their keys, since the runners join and quote titles in different ways.
    values: dict[tuple[str, ...], list[str]]

    @classmethod
    def parse(cls, text: str) -> "SnapshotFile":
        values = defaultdict(list)
        for entry in SgRoot(text, "javascript").root().find_all(pattern="exports[$KEY] = $VALUE"):
            key = tuple(re.findall(r"\w+", entry["KEY"].text()))
            values[key].append(without_layout(entry["VALUE"].text()[1:-1]))
        return cls("vitest" if "Vitest" in text.partition("\n")[0] else "jest", dict(values))

    def is_kept_in(self, new: "SnapshotFile") -> bool:
        """Whether each value is still there: under its key, or else under one that is new."""
        spare = [value for key in new.values if key not in self.values for value in new.values[key]]
        for key, values in self.values.items():
            candidates = list(new.values[key]) if key in new.values else spare
            for value in values:
                matches = [other for other in candidates if self._matches([value], other, new)]
                if not matches:
                    return False
                candidates.remove(matches[0])
            # A runner ignores the other runner's entry, so that one could stay beside a new value.
            if not all(self._matches(values, other, new) for other in new.values.get(key, ())):
                return False
        return True

    def has_all_of(self, new: "SnapshotFile") -> bool:
        """Whether a file in which this one is kept has no further entry."""
        return sum(map(len, new.values.values())) <= sum(map(len, self.values.values()))

    def _matches(self, olds: list[str], value: str, new: "SnapshotFile") -> bool:
        if self.runner == new.runner:
            return value in olds
        return any(is_same_value(old, value) or is_same_error(old, value) for old in olds)


def without_layout(value: str) -> str:
    """A snapshot less its indentation, which follows that of the test around it."""
    return textwrap.dedent(value.replace("\r\n", "\n")).strip()


def is_same_value(old: str, new: str) -> bool:
    """Whether `new` is how a later Jest, or Vitest, prints what Jest printed as `old`."""
    was, now = _OLD_PROTOTYPE.sub(r"\1", old), _MOCK_NAME.sub("[MockFunction]", new)
    unescaped_was, unescaped_now = (_OLD_ESCAPE.sub(r"\1\2", text) for text in (was, now))
    return not {old, was, unescaped_was}.isdisjoint([new, now]) or was == unescaped_now


def is_same_error(old: str, new: str) -> bool:
    """Of a thrown error Jest records the message, and Vitest the type as well."""
    error = _ERROR.fullmatch(new)
    return bool(error and is_same_value(old, f'"{error[1]}"'))
