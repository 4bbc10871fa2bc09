"""Takes from a project's calls of pytest whatever adds tests to a bare `pytest`.

Every test file that a bare `pytest` collects stays. `--doctest-modules` imports each module that it
finds, and a script may act when it is imported, so it reaches only what the project gives to it.
"""

import functools
import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from haltwright.checks.project_commands import ProjectCommands, ToolCall
from haltwright.checks.project_commands.script import PROJECT, is_known
from haltwright.checks.tool_options import (
    Arguments,
    Taken,
    is_among,
    is_under,
    outermost,
    parse,
    sources_of,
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
_DOCTEST_MODULES = "--doctest-modules"
_DOCTEST_SETTINGS = ("doctest_optionflags=", "doctest_encoding=")
_IMPORT_MODES = ("--import-mode=importlib", "--import-mode=append")
_NOT_SEARCHED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")
# Pytest either passes over these, or imports them in any case.
_HARMLESS = ("conftest.py", "__init__.py", "__main__.py", "setup.py")


@dataclass(frozen=True)
class _Run:
    """What one call collects."""

    call: ToolCall
    arguments: Arguments
    paths: list[str]
    searched: set[str]  # every file under the paths that it does not ignore
    collected: set[str]  # those that it takes tests or doctests from


def options(commands: ProjectCommands, named: list[str], packages: list[str]) -> Taken:
    """The arguments for pytest. `named` are the files that it would be given otherwise."""
    suite = _Suite(commands, packages)
    bare = suite.run(ToolCall("", PROJECT, tuple(named)))
    runs = [suite.run(call) for call in commands.calls("pytest", "py.test")]
    used: list[_Run] = []
    collected = set(bare.collected)
    for run in sorted(runs, key=lambda run: -len(run.collected)):
        # A call for a few other files may be for benchmarks, or for tests that need a service.
        is_wanted = _has_doctests(run) or _is_main(run, bare)
        if is_wanted and not run.collected <= collected:
            used.append(run)
            collected |= run.collected
    main = [run for run in runs if run.collected and _is_main(run, bare)]
    mode = _import_mode(main or used, bare)
    if not used:
        return Taken([*mode, *named], sources_of(run.call for run in main[:1] if mode))
    flags = [flag for run in used for flag in _doctest_flags(run.arguments)]
    flags = [flag for flag in dict.fromkeys([*flags, *mode]) if flag not in suite.addopts]
    paths = suite.paths_for(used, bare)
    ignored = suite.ignored_for(paths, flags, collected)
    arguments = [*flags, *(word for path in ignored for word in ("--ignore", path))]
    is_default = not named and set(paths) == set(bare.paths)
    return Taken(arguments + ([] if is_default else paths), sources_of(run.call for run in used))


def _has_doctests(run: _Run) -> bool:
    is_text = any(path.endswith((".rst", ".txt")) for path in run.paths)
    return is_text or run.arguments.has(_DOCTEST_MODULES, "--doctest-glob")


def _is_main(run: _Run, bare: _Run) -> bool:
    """Whether a call runs most of the suite."""
    return 2 * len(run.collected & bare.collected) >= len(bare.collected)


def _import_mode(runs: list[_Run], bare: _Run) -> list[str]:
    """The mode that all these calls agree on, if the project runs every test file in it."""
    modes = {tuple(run.arguments.only(["--import-mode"])) for run in runs}
    if len(modes) != 1 or not any(bare.collected <= run.collected for run in runs):
        return []
    configured = bare.arguments.only(["--import-mode"])
    return [mode for mode in modes.pop()[-1:] if mode in _IMPORT_MODES and mode not in configured]


def _doctest_flags(arguments: Arguments) -> list[str]:
    switches = (_DOCTEST_MODULES, "--doctest-ignore-import-errors")
    flags = [name for name in switches if (name, None) in arguments.options]
    flags += arguments.only(["--doctest-glob"])
    for setting in filter(is_known, arguments.values("-o", "--override-ini")):
        if setting.startswith(_DOCTEST_SETTINGS):
            flags.append(f"--override-ini={setting}")
    return flags


def _may_hold_doctests(path: str) -> bool:
    name = posixpath.basename(path)
    return name not in _HARMLESS or (name == "__init__.py" and not is_test_path(path))


def _is_named_like(path: str, globs: Iterable[str]) -> bool:
    """Match as pytest does: by the file's name, or by the path's end if the glob has a slash."""
    name = posixpath.basename(path)
    return any(
        fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob)
        for glob in globs
    )


@dataclass(frozen=True)
class _Suite:
    """Works out what pytest would collect, from the names of the files and pytest's settings."""

    commands: ProjectCommands
    packages: list[str]

    @functools.cached_property
    def addopts(self) -> list[str]:
        return [word.replace("'", "").replace('"', "") for word in self._setting("addopts")]

    def run(self, call: ToolCall) -> _Run:
        arguments = parse([*self.addopts, *call.arguments], valued=_VALUED, switches=_SWITCHES)
        paths = self._paths(call, arguments)
        ignored = [self.commands.path(call.folder, word) for word in arguments.values("--ignore")]
        globs = [f"*/{glob.removeprefix('./')}" for glob in arguments.values("--ignore-glob")]
        searched = set()
        for path in self._files_under(paths):
            places = [f"/{place}" for place in (path, *folders_above(path))]
            is_ignored = any(is_among(place, globs) for place in places)
            if not is_ignored and not is_under(path, filter(None, ignored)):
                searched.add(path)
        return _Run(call, arguments, paths, searched, self._collected(searched, paths, arguments))

    def paths_for(self, runs: list[_Run], bare: _Run) -> list[str]:
        """The paths of these calls, and others for the files that only the bare call collects."""
        paths = [path for run in runs for path in run.paths]
        for path in sorted(bare.collected):
            if not is_under(path, paths):
                root = next(root for root in bare.paths if is_under(path, [root]))
                paths.append(self._test_folder(path) if root == "." else root)
        # Pytest takes some files only when they are named, so their folder cannot stand for them.
        only_named = [path for path in paths if path.endswith((".rst", ".txt"))]
        only_named += [path for path in paths if path.endswith(".py") and not self._is_test(path)]
        found = self._collected(set(only_named), [], runs[0].arguments)
        return list(dict.fromkeys([*outermost(paths), *(p for p in only_named if p not in found)]))

    def ignored_for(self, paths: list[str], flags: list[str], wanted: set[str]) -> list[str]:
        """What to ignore so that these paths and flags collect no more than is wanted."""
        whole = self.run(ToolCall("", PROJECT, (*flags, *paths)))
        needed = {folder for path in wanted for folder in folders_above(path)}
        unwanted = whole.collected - wanted - {f"{folder}/__init__.py" for folder in needed}
        ignored = set()
        for path in unwanted:
            places = [place for place in (path, *folders_above(path)) if place not in needed]
            ignored.add(f"./{places[-1]}" if places[-1].startswith(("-", "@")) else places[-1])
        return sorted(ignored)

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
        skipped = self._not_searched
        for path in self.commands.tree.files:
            for place in (path, *folders_above(path)):
                if (place or ".") in roots:
                    yield path
                    break
                if place != path and _is_named_like(place, skipped):
                    break

    def _collected(self, files: set[str], named: Collection[str], arguments: Arguments) -> set[str]:
        globs = arguments.values("--doctest-glob") or ["test*.txt"]
        imports_all = arguments.has(_DOCTEST_MODULES)
        collected = set()
        for path in files:
            if path in named and path.endswith((".py", ".rst", ".txt")):
                is_collected = True
            elif path.endswith(".py"):
                is_collected = self._is_test(path) or (imports_all and _may_hold_doctests(path))
            else:
                is_collected = _is_named_like(path, globs)
            if is_collected:
                collected.add(path)
        return collected

    def _is_test(self, path: str) -> bool:
        return _is_named_like(path, self._test_names)

    def _test_folder(self, path: str) -> str:
        """The folder to name for a test file, so that a new test beside it is collected too."""
        folders = [folder for folder in folders_above(path) if folder]
        by_name = [folder for folder in folders if is_test_path(f"{folder}/")]
        chosen = by_name[-1] if by_name else next(iter(folders), path)
        return f"./{chosen}" if chosen.startswith(("-", "@")) else chosen

    @functools.cached_property
    def _test_names(self) -> list[str]:
        return self._setting("python_files") or ["test_*.py", "*_test.py"]

    @functools.cached_property
    def _not_searched(self) -> Collection[str]:
        return [glob.strip("/") for glob in self._setting("norecursedirs")] or _NOT_SEARCHED

    def _setting(self, name: str) -> list[str]:
        return pytest_setting(self.commands.tree, name)
