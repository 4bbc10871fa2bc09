"""Works out which files a call of pytest would collect, without running it."""

import functools
import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import translate

from haltwright.checks.project_commands import ProjectCommands, ToolCall
from haltwright.checks.project_commands.script import PROJECT, is_known
from haltwright.checks.tool_options import (
    Arguments,
    is_among,
    is_under,
    outermost,
    parse,
)
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.languages.python.manifests import pytest_setting
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches

_VALUED = (
    *("-k", "-m", "-n", "-p", "-c", "-o", "-r", "-W", "--override-ini", "--pythonwarnings"),
    *("--ignore", "--ignore-glob", "--deselect", "--doctest-glob", "--doctest-report"),
    *("--import-mode", "--rootdir", "--basetemp", "--maxfail", "--durations", "--tb", "--color"),
    *("--cov", "--cov-report", "--cov-config", "--cov-fail-under", "--junit*xml", "--timeout"),
    *("--numprocesses", "--dist", "--capture", "--log-*level", "--reruns", "--splits", "--group"),
)
_SWITCHES = (
    *("-[vqsxl]*", "--verbose", "--quiet", "--showlocals", "--exitfirst", "--strict*", "--pyargs"),
    *("--doctest-*", "--cov-branch", "--cov-append", "--no-*", "--disable-*", "--lf", "--ff"),
)
DOCTEST_MODULES = "--doctest-modules"
DOCTEST_FILES = "test*.txt"  # unless `--doctest-glob` is given
_NOT_SEARCHED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")
# Pytest either passes over these, or imports them in any case.
_HARMLESS = ("conftest.py", "__init__.py", "__main__.py", "setup.py")


@dataclass(frozen=True)
class Run:
    """What one call collects."""

    call: ToolCall
    arguments: Arguments
    paths: list[str]
    collected: set[str]  # the files that it takes tests or doctests from


def _may_hold_doctests(path: str) -> bool:
    name = posixpath.basename(path)
    return name not in _HARMLESS or (name == "__init__.py" and not is_test_path(path))


def _is_named_like(path: str, globs: Iterable[str]) -> bool:
    """Match as pytest does: by the file's name, or by the path's end if the glob has a slash."""
    return bool(_name_pattern(tuple(globs)).match(f"/{path}"))


@functools.cache
def _name_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    starts = {glob: ".*/" if "/" in glob else ".*/(?=[^/]*$)" for glob in globs}
    return re.compile("|".join(start + translate(glob) for glob, start in starts.items()))


@dataclass(frozen=True)
class Collector:
    """Goes by the names of the committed files, and by pytest's settings."""

    commands: ProjectCommands
    packages: list[str]

    @functools.cached_property
    def addopts(self) -> list[str]:
        return [word.replace("'", "").replace('"', "") for word in self._setting("addopts")]

    def run(self, call: ToolCall) -> Run:
        arguments = parse([*self.addopts, *call.arguments], valued=_VALUED, switches=_SWITCHES)
        paths = self._paths(call, arguments)
        ignored = [self.commands.path(call.folder, word) for word in arguments.values("--ignore")]
        globs = [f"*/{glob.removeprefix('./')}" for glob in arguments.values("--ignore-glob")]
        collected = set()
        for path in self._collected(self._files_under(paths), paths, arguments):
            places = (path, *folders_above(path))
            if not any(place in ignored or is_among(f"/{place}", globs) for place in places):
                collected.add(path)
        return Run(call, arguments, paths, collected)

    def _paths(self, call: ToolCall, arguments: Arguments) -> list[str]:
        folder, paths = self.commands.path(call.folder), []
        for word in arguments.operands:
            path = self.commands.path(call.folder, word)
            paths.append(path or (arguments.has("--pyargs") and self.commands.module_path(word)))
        known = [path for path in paths if path]
        is_certain = arguments.is_complete and not any("*" in word for word in arguments.operands)
        is_certain &= all(map(is_known, arguments.values("--ignore", "--ignore-glob")))
        is_certain &= not arguments.has("-c", "--config-file")
        if not paths and folder:
            known = self._default_paths if folder == "." else [folder]
        if is_certain or not (folder or known):
            return known
        # It may be told to leave out anything, so only the product's packages are safe to import.
        inside = [path for path in known if is_under(path, self.packages) or is_test_path(path)]
        reach = known if paths and all(paths) else [folder or "."]
        return inside + [package for package in self.packages if is_under(package, reach)]

    @functools.cached_property
    def _default_paths(self) -> list[str]:
        paths = []
        for written in self._setting("testpaths"):
            if path := self.commands.path(PROJECT, written):
                paths.append(path)
            else:  # a glob
                files = self.commands.tree.files
                places = {place for file in files for place in (file, *folders_above(file))}
                paths += outermost(sorted(p for p in places if p and matches(p, [written])))
        return paths or ["."]

    def _files_under(self, roots: list[str]) -> Iterable[str]:
        for path, reach in self._reached_from.items():
            if not reach.isdisjoint(roots):
                yield path

    @functools.cached_property
    def _reached_from(self) -> dict[str, set[str]]:
        """For each file, the paths from which pytest would find it."""
        is_skipped = functools.cache(lambda folder: _is_named_like(folder, self._not_searched))
        found = {}
        for path in self.commands.tree.files:
            found[path] = {path}
            for folder in folders_above(path):
                found[path].add(folder or ".")
                if is_skipped(folder):
                    break
        return found

    def _collected(
        self, files: Iterable[str], named: Collection[str], arguments: Arguments
    ) -> set[str]:
        globs = arguments.values("--doctest-glob") or [DOCTEST_FILES]
        imports_all = arguments.has(DOCTEST_MODULES)
        collected = set()
        for path in files:
            if path in named and path.endswith((".py", ".rst", ".txt")):
                is_collected = True
            elif path.endswith(".py"):
                is_collected = self.is_test(path) or (imports_all and _may_hold_doctests(path))
            else:
                is_collected = _is_named_like(path, globs)
            if is_collected:
                collected.add(path)
        return collected

    def is_test(self, path: str) -> bool:
        return _is_named_like(path, self.test_names)

    @functools.cached_property
    def test_names(self) -> list[str]:
        return self._setting("python_files") or ["test_*.py", "*_test.py"]

    @functools.cached_property
    def _not_searched(self) -> Collection[str]:
        return [glob.strip("/") for glob in self._setting("norecursedirs")] or _NOT_SEARCHED

    def _setting(self, name: str) -> list[str]:
        return pytest_setting(self.commands.tree, name)
