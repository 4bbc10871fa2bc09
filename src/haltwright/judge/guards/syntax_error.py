"""Files that no longer parse."""

import ast
import functools
import re
import subprocess
import warnings
from collections.abc import Iterator

from ruff import find_ruff_bin

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import Source, line_of

_MARKER = re.compile(rb"^(<{7}|>{7})( .*)?\r?$", re.MULTILINE)
_SAMPLES = re.compile(r"(^|/)_*(fixtures?|testdata|data|samples|snapshots|templates?)_*/")
_RUFF = ("check", "--isolated", "--no-cache", "--select=E902", "--output-format=concise")


@guard("syntax-error", "reject", "Leave every file whole and valid.")
def syntax_error(change: Change) -> Iterator[Breach]:
    for path, source in change.new.items():
        old = change.old.get(change.old_path(path))
        if (line := _error_line(source)) is None or (old and _error_line(old) is not None):
            continue
        # A new file may be a broken sample, or hold code that we could not read in its old one.
        unreadable = (_error_line(it) is not None for it in change.old.values())
        if old or not (_SAMPLES.search(path) or any(unreadable) or _is_python_2(source)):
            yield Breach("The file does not parse.", path, line)


@guard("conflict-marker", "reject", "Resolve the conflict and remove the markers.")
def conflict_marker(change: Change) -> Iterator[Breach]:
    for path, content in change.contents.items():
        found = list(_MARKER.finditer(content))
        source = change.new.get(path)
        if not found or (is_test_path(path) and not (source and _error_line(source))):
            continue
        if len(found) > len(_MARKER.findall(change.base.read(change.old_path(path)) or b"")):
            line = content.count(b"\n", 0, found[0].start()) + 1
            yield Breach("A merge conflict is left in the file.", path, line)


@functools.lru_cache(maxsize=512)
def _error_line(source: Source) -> int | None:
    return _python_error(source.text) if source.language.name == "python" else _tree_error(source)


def _tree_error(source: Source) -> int | None:
    stack = source.root.children()[::-1]
    while stack:
        node = stack.pop()
        children = node.children()
        # Tree-sitter fills in a missing token with an empty one.
        if node.kind() == "ERROR" or not (children or node.is_named() or node.text()):
            return line_of(node)
        stack += children[::-1]
    return None


def _python_error(text: str) -> int | None:
    """Tree-sitter overlooks bad indentation, and our own Python may be older than the code."""
    text = text.removeprefix("\ufeff")
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        command = [find_ruff_bin(), *_RUFF, "--target-version=py314", "-"]
        said = subprocess.run(command, input=text.encode(), capture_output=True).stdout
        if found := re.search(rb":(\d+):\d+: invalid-syntax", said):
            return int(found[1])
    return None


def _is_python_2(source: Source) -> bool:
    is_python = source.language.name == "python"
    return is_python and bool(source.nodes("print_statement")) and _tree_error(source) is None
