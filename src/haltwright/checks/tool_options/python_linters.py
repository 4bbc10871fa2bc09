"""Takes the rules and paths from a project's own call of ruff or mypy."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from haltwright.checks.project_commands import ProjectCommands, ToolCall
from haltwright.checks.tool_options import Arguments, Taken, is_under, outermost, parse

_RUFF_SELECTS = ("--select", "--extend-select")
_RUFF_LOOSENS = ("--ignore", "--extend-ignore", "--*per-file-ignores", "--*exclude")
_RUFF_SETTINGS = ("--line-length", "--target-version")
_RUFF_VALUED = (
    *(*_RUFF_SELECTS, "--ignore", "--extend-ignore", *_RUFF_SETTINGS, "--exclude", "--config"),
    *("--extend-exclude", "--per-file-ignores", "--extend-per-file-ignores", "--output-*", "-o"),
)
_RUFF_FIXES = ("--fix", "--fix-only", "--diff", "--add-noqa")
_RUFF_ADVISES = ("--exit-zero", "-e", "--version", "-V", "--help", "-h", "--show-settings")
_RUFF_OTHER_COMMANDS = {"format", "rule", "config", "linter", "clean", "server", "version"}

_MYPY_TIGHTENS = (
    *("--strict", "--strict-equality", "--check-untyped-defs", "--extra-checks"),
    *("--disallow-any-generics", "--disallow-any-unimported", "--disallow-any-explicit"),
    *("--disallow-subclassing-any", "--disallow-untyped-calls", "--disallow-untyped-defs"),
    *("--disallow-incomplete-defs", "--disallow-untyped-decorators", "--no-implicit-optional"),
    *("--no-implicit-reexport", "--warn-redundant-casts", "--warn-unused-ignores"),
    *("--warn-return-any", "--warn-unreachable", "--enable-error-code"),
)
_MYPY_LOOSENS = (
    *("--follow-imports", "--disable-error-code", "--exclude"),
    *("--allow-untyped-calls", "--allow-untyped-decorators", "--allow-subclassing-any"),
    *("--allow-any-generics", "--allow-redefinition", "--implicit-reexport"),
    *("--implicit-optional", "--no-strict-optional", "--no-warn-unused-ignores"),
    "--no-warn-return-any",
)
MYPY_IMPORTS = ("--namespace-packages", "--explicit-package-bases", "--ignore-missing-imports")
_MYPY_MODULES = ("-p", "--package", "-m", "--module")
_MYPY_VALUED = (
    *(*_MYPY_MODULES, "--config-file", "--exclude", "--follow-imports", "--*-error-code"),
    *("--python-*", "--platform", "--cache-dir", "--*-report", "--junit-xml", "--always-*", "-c"),
)


@dataclass(frozen=True)
class _Call:
    source: str
    arguments: Arguments
    paths: list[str]
    config: list[str]  # the option that names a committed config file


def ruff(
    commands: ProjectCommands, sources: list[str], program: str, *, is_configured: bool
) -> Taken | None:
    """The arguments for `ruff check`, or None if the project does not run it."""
    for call in _widest_first(commands, list(_ruff_calls(commands)), _RUFF_LOOSENS):
        flags = call.arguments.only((*_RUFF_SELECTS, *_RUFF_LOOSENS, *_RUFF_SETTINGS, "--preview"))
        if is_configured or call.config:  # `--select` would switch the configured rules off
            flags = [flag.replace("--select=", "--extend-select=", 1) for flag in flags]
            flags = [flag.replace("--exclude=", "--extend-exclude=", 1) for flag in flags]
        if not flags or _ruff_accepts(program, flags):
            return Taken([*call.config, *flags, *outermost([*sources, *call.paths])], call.source)
    return None


def mypy(commands: ProjectCommands, usual: list[str], *, is_configured: bool) -> Taken | None:
    """The arguments of the project's widest call. `usual` is empty if the config names the files.

    Paths are not mixed, as they are for ruff: mypy stops if two files have one module name.
    """
    for call in _widest_first(commands, list(_mypy_calls(commands)), _MYPY_LOOSENS):
        is_covered = all(is_under(path, call.paths) for path in usual)
        is_whole = is_covered if usual else not call.paths  # paths replace the configured ones
        if is_whole or (call.paths and not is_configured):
            flags = call.arguments.only((*_MYPY_TIGHTENS, *_MYPY_LOOSENS, *MYPY_IMPORTS))
            return Taken([*call.config, *flags, *call.paths], call.source)
    return None


def _ruff_calls(commands: ProjectCommands) -> Iterator[_Call]:
    for call in commands.calls("ruff"):
        arguments = parse(call.arguments, valued=_RUFF_VALUED, switches=["*"])
        words = arguments.operands
        if _RUFF_OTHER_COMMANDS.intersection(words[:1]) or arguments.has(*_RUFF_ADVISES):
            continue
        if arguments.has(*_RUFF_FIXES) and arguments.has("--select"):
            continue  # it sorts imports, say, and does not tell what the project checks
        words = words[1:] if words[:1] == ["check"] else words
        if not words and arguments.is_complete:
            words = ["."]
        paths = [path for word in words if (path := commands.path(call.folder, word))]
        paths = [path for path in paths if _count_modules(commands, [path])]
        if commands.path(call.folder) == "." or paths:
            config = _config(commands, call, arguments, "--config")
            yield _Call(call.source, arguments, paths, config)


def _mypy_calls(commands: ProjectCommands) -> Iterator[_Call]:
    for call in commands.calls("mypy"):
        arguments = parse(call.arguments, valued=_MYPY_VALUED, switches=["*"])
        paths = [commands.path(call.folder, word) for word in arguments.operands]
        paths += map(commands.module_path, arguments.values(*_MYPY_MODULES))
        known = [path for path in paths if path and _count_modules(commands, [path])]
        # Elsewhere, it would read another config and find other module names.
        is_here = commands.path(call.folder) == "."
        if is_here and (known or not paths) and not arguments.has("--version", "-V", "-c"):
            config = _config(commands, call, arguments, "--config-file")
            yield _Call(call.source, arguments, outermost(known), config)


def _config(
    commands: ProjectCommands, call: ToolCall, arguments: Arguments, option: str
) -> list[str]:
    paths = (commands.path(call.folder, word) for word in arguments.values(option))
    return [f"{option}={path}" for path in paths if path in commands.tree.files][:1]


def _widest_first(
    commands: ProjectCommands, calls: list[_Call], loosening: tuple[str, ...]
) -> list[_Call]:
    def rank(call: _Call) -> tuple[int, ...]:
        arguments = call.arguments
        return (
            arguments.has(*_RUFF_FIXES),
            -_count_modules(commands, call.paths),
            len(arguments.only((*loosening, "--select"))),
            -len(arguments.only((*_MYPY_TIGHTENS, "--extend-select"))),
        )

    return sorted(calls, key=rank)


def _count_modules(commands: ProjectCommands, paths: list[str]) -> int:
    modules = (path for path in commands.tree.files if path.endswith((".py", ".pyi")))
    return sum(is_under(path, paths) for path in modules)


def _ruff_accepts(program: str, flags: list[str]) -> bool:
    """Whether the ruff at hand knows these flags. The project's CI may pin another version."""
    command = [program, "check", "--isolated", "--no-cache", "--exit-zero", *flags, "-"]
    try:
        return not subprocess.run(command, input=b"", capture_output=True, cwd=Path("/")).returncode
    except OSError:
        return False
