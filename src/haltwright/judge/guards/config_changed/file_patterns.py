"""Decides whether a change to the files that a tool includes or excludes hides a committed one."""

import posixpath
import re
from collections.abc import Iterable

from haltwright.judge.change import Change
from haltwright.source.languages import language_of
from haltwright.source.paths import declares_tests
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

# A folder of installed or built files, in any tool's spelling: `**/dist/**`, `^build/`.
_BUILD_FOLDER = re.compile(
    r"(?:<rootDir>)?[/*^\\.]*?"
    r"(node_modules|dist|build|coverage|out|target|venv|__pycache__|\.(?:venv|git|tox|nox|eggs))"
    r"[/*$]*"
)
_USES_REGULAR_EXPRESSIONS = ("jest", "mypy")  # so `dist` also matches `distance.js`
_TEST_SELECTORS = {
    "pytest": ("testpaths", "python_files"),
    "jest": ("roots", "testMatch"),
    "vitest": ("include",),
}
_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")


def is_build_folder(tree: Tree, tool: str, pattern: str) -> bool:
    """Whether a pattern names a usual folder of built files, in which no source is committed."""
    if not (folder := _BUILD_FOLDER.fullmatch(pattern)):
        return False
    ending = pattern[folder.end(1) :]
    is_loose = "/" not in ending and (tool in _USES_REGULAR_EXPRESSIONS or "*" in ending)
    name = folder[1] if is_loose else f"{folder[1]}/"
    return not any(name in path and language_of(path) for path in tree.files)


def selects_every_test(
    tree: Tree, tool: str, folder: str, key: str, patterns: Iterable[str]
) -> bool:
    """Whether this setting says where tests are, and covers all that its runner would find."""
    if key not in _TEST_SELECTORS.get(tool, ()):
        return False
    if key == "python_files":
        patterns = [f"**/{pattern}" for pattern in patterns]
    suffixes = (".py",) if tool == "pytest" else _TYPESCRIPT + _JAVASCRIPT
    for path in _left_out(_files_under(tree, folder), folder, patterns):
        language = language_of(path) if path.endswith(suffixes) else None
        is_collected = language and language.tests.is_collected(path)
        # JavaScript's runners go by the folder too, where helpers also lie.
        if is_collected and (tool == "pytest" or declares_tests(tree, path)):
            return False
    return True


def drops_type_checked_files(
    change: Change, folder: str, old: Iterable[str] | None, new: Iterable[str], *, checks_js: bool
) -> bool:
    """Whether a tsconfig's new `include` leaves out a file that the old one had."""
    files = _typescript_files(change, folder, checks_js=checks_js)
    dropped = _left_out(files, folder, new)
    was_there = [change.old_path(path) for path in dropped]
    return bool(dropped) if old is None else _left_out(was_there, folder, old) != was_there


def hides_product_code(
    change: Change, tool: str, folder: str, key: str, patterns: Iterable[str]
) -> bool:
    """Whether a setting in a first config for tsc or eslint keeps product code out of its sight."""
    files = _typescript_files(change, folder, checks_js=tool == "eslint")
    product = [path for path in files if change.role(path).is_production]
    unmatched = _left_out(product, folder, patterns)
    if key in ("include", "files"):
        return bool(unmatched)
    return key in ("exclude", "ignores", "ignorePatterns") and unmatched != product


def has_javascript(change: Change, folder: str) -> bool:
    """Whether any product code under a folder is still JavaScript."""
    scripts = (path for path in _files_under(change.head, folder) if path.endswith(_JAVASCRIPT))
    return any(change.role(path).is_production for path in scripts)


def _typescript_files(change: Change, folder: str, *, checks_js: bool) -> list[str]:
    suffixes = _TYPESCRIPT + _JAVASCRIPT if checks_js else _TYPESCRIPT
    return [path for path in _files_under(change.head, folder) if path.endswith(suffixes)]


def _files_under(tree: Tree, folder: str) -> list[str]:
    return [path for path in tree.files if matches(path, [folder])]


def _left_out(paths: Iterable[str], folder: str, patterns: Iterable[str]) -> list[str]:
    """The paths that a config in this folder does not name with these patterns."""
    # A setting is split into words at commas, even those within braces.
    whole = re.findall(r"(?:\{[^}]*\}|[^,])+", ",".join(patterns).replace("<rootDir>", "."))
    if any(pattern.startswith("!") for pattern in whole):
        return list(paths)
    globs = [posixpath.normpath(posixpath.join(folder, pattern)) for pattern in whole]
    return [path for path in paths if not matches(path, globs)]
