"""Takes from a project's calls of pytest whatever adds tests to a bare `pytest`.

Every test file that a bare `pytest` collects stays. `--doctest-modules` imports each module that it
finds, and a script may act when it is imported, so it reaches only what the project gives to it.
"""

import glob
import posixpath

from haltwright.checks.project_commands import ProjectCommands, ToolCall
from haltwright.checks.project_commands.script import PROJECT, is_known
from haltwright.checks.tool_options import (
    Arguments,
    Taken,
    is_under,
    outermost,
    sources_of,
)
from haltwright.checks.tool_options.pytest_collection import (
    DOCTEST_FILES,
    DOCTEST_MODULES,
    Collector,
    Run,
)
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.paths import is_test_path

_DOCTEST_SETTINGS = ("doctest_optionflags=", "doctest_encoding=")
_COLLECTING_PLUGINS = (
    *("--doctest-plus", "--doctest-rst", "--xdoc*", "--nbval*", "--nbmake", "--markdown-docs"),
    *("--mypy", "--flake8", "--pylint", "--black", "--ruff*"),
)
_IMPORT_MODES = ("--import-mode=importlib", "--import-mode=append")


def options(commands: ProjectCommands, named: list[str], packages: list[str]) -> Taken:
    """The arguments for pytest. `named` are the files that it would be given otherwise."""
    calls = commands.calls("pytest", "py.test")
    if not calls:
        return Taken(named)
    suite = Collector(commands, packages)
    bare = suite.run(ToolCall("", PROJECT, tuple(named)))
    if bare.arguments.has(*_COLLECTING_PLUGINS):
        return Taken(named)  # there is no telling which of its tests other paths would lose
    runs = [suite.run(call) for call in calls]
    used: list[Run] = []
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
    flags = [flag for run in used for flag in _doctest_flags(run.arguments)] + mode
    paths = _paths_for(suite, used, bare)
    flags += _name_patterns(suite, [bare, *used], paths, flags)
    flags = [flag for flag in dict.fromkeys(flags) if flag not in suite.addopts]
    ignored = _to_ignore(suite, [*flags, *paths], collected)
    arguments = [*flags, *(word for path in ignored for word in ("--ignore", path))]
    is_default = not named and set(paths) == set(bare.paths)
    return Taken(arguments + ([] if is_default else paths), sources_of(run.call for run in used))


def _has_doctests(run: Run) -> bool:
    is_text = any(path.endswith((".rst", ".txt")) for path in run.paths)
    return is_text or run.arguments.has(DOCTEST_MODULES, "--doctest-glob")


def _is_main(run: Run, bare: Run) -> bool:
    """Whether a call runs most of the suite."""
    return 2 * len(run.collected & bare.collected) >= len(bare.collected)


def _import_mode(runs: list[Run], bare: Run) -> list[str]:
    """The mode that all these calls agree on, if the project runs every test file in it."""
    modes = {tuple(run.arguments.only(["--import-mode"])) for run in runs}
    if len(modes) != 1 or not any(bare.collected <= run.collected for run in runs):
        return []
    configured = bare.arguments.only(["--import-mode"])
    return [mode for mode in modes.pop()[-1:] if mode in _IMPORT_MODES and mode not in configured]


def _doctest_flags(arguments: Arguments) -> list[str]:
    switches = (DOCTEST_MODULES, "--doctest-ignore-import-errors")
    flags = [name for name in switches if (name, None) in arguments.options]
    flags += arguments.only(["--doctest-glob"])
    for setting in filter(is_known, arguments.values("-o", "--override-ini")):
        if setting.startswith(_DOCTEST_SETTINGS):
            flags.append(f"--override-ini={setting}")
    return flags


def _paths_for(suite: Collector, runs: list[Run], bare: Run) -> list[str]:
    """The paths of these calls, and others for the files that only the bare call collects."""
    paths = []
    for run in runs:
        for path in run.paths:
            # A module may be renamed or split, and pytest stops if a file that it is given is gone.
            is_module = path.endswith(".py") and run.arguments.has(DOCTEST_MODULES)
            paths.append(_folder(path) if is_module or suite.is_test(path) else path)
    for path in sorted(bare.collected):
        if not is_under(path, paths):
            root = next(root for root in bare.paths if is_under(path, [root]))
            paths.append(_test_folder(path) if root == "." else root)
    return list(map(_as_argument, outermost(paths)))


def _name_patterns(
    suite: Collector, runs: list[Run], paths: list[str], flags: list[str]
) -> list[str]:
    """Flags for files that pytest takes only by name. It may drop one that is in a given folder."""
    bare, globs, test_names = runs[0], [], []
    for run in runs:
        for path in run.collected.intersection(run.paths).difference(paths):
            name = glob.escape(posixpath.basename(path))
            if not path.endswith(".py"):
                globs.append(name)
            elif not suite.is_test(path) and (
                run is bare or not run.arguments.has(DOCTEST_MODULES)
            ):
                test_names.append(name)
    replaces_default = globs or any(flag.startswith("--doctest-glob") for flag in flags)
    has_default = not bare.arguments.has("--doctest-glob")
    if replaces_default and has_default and any(path.endswith(".txt") for path in bare.collected):
        globs.append(DOCTEST_FILES)
    patterns = [f"--doctest-glob={name}" for name in sorted(globs)]
    if test_names:
        names = " ".join([*suite.test_names, *sorted(set(test_names))])
        patterns.append(f"--override-ini=python_files={names}")
    return patterns


def _to_ignore(suite: Collector, arguments: list[str], wanted: set[str]) -> list[str]:
    """The fewest paths to ignore, so that these arguments collect no more than is wanted."""
    collected = suite.run(ToolCall("", PROJECT, tuple(arguments))).collected
    needed = {folder for path in wanted for folder in folders_above(path)} | {""}
    ignored = set()
    for path in collected - wanted - {f"{folder}/__init__.py" for folder in needed}:
        places = [place for place in (path, *folders_above(path)) if place not in needed]
        ignored.add(_as_argument(places[-1]))
    return sorted(ignored)


def _test_folder(path: str) -> str:
    """The folder to name for a test file, so that a new test beside it is collected too."""
    by_name = [folder for folder in folders_above(path) if is_test_path(f"{folder}/")]
    return by_name[-1] if by_name else _folder(path)


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path
