"""Takes options from a project's own calls of eslint, tsc, jest, vitest, clippy and `go vet`."""

import re

from haltwright.checks.project_commands import ProjectCommands, ToolCall
from haltwright.checks.tool_options import Arguments, Taken, parse, sources_of
from haltwright.source import data_formats
from haltwright.system.globs import matches

_ESLINT_VALUED = (
    *("--ext", "-c", "--config", "--ignore-*", "--max-warnings", "-f", "--format", "-o"),
    *("--output-file", "--cache-*", "--rule", "--rulesdir", "--plugin", "--parser*", "--env"),
)
_ESLINT_TIGHTENS = ("--report-unused-disable-directives",)
_CONFIG = ("-c", "--config")
_TSC_PROJECT = ("-p", "--project")
_TSC_VALUED = ("--*Dir", "--*File", "--target", "-t", "--module", "-m", "--lib", "--jsx")
_TSC_TIGHTENS = (
    *("--strict", "--strictNullChecks", "--noImplicitAny", "--noImplicitReturns"),
    *("--noImplicitOverride", "--noUnusedLocals", "--noUnusedParameters"),
    *("--noUncheckedIndexedAccess", "--noFallthroughCasesInSwitch"),
)
_CLIPPY_LEVELS = ("-D", "--deny", "-W", "--warn", "-A", "--allow")


def eslint(commands: ProjectCommands) -> Taken:
    """What adds findings to `eslint .`, which before version 9 reads only `.js` files."""
    used, globs, flags = [], [], []
    for call in _calls_here(commands, "eslint"):
        arguments = parse(call.arguments, valued=_ESLINT_VALUED, switches=["*"])
        if arguments.has("-c", "--config"):
            continue  # the usual config may be unable to parse its files
        own_globs = [glob for glob in _eslint_globs(commands, call, arguments) if glob not in globs]
        own_flags = [flag for flag in arguments.only(_ESLINT_TIGHTENS) if flag not in flags]
        used += [call] if own_globs or own_flags else []
        globs += own_globs
        flags += own_flags
    # Unlike `--ext`, globs only add files. A migration may leave one with none.
    optional = ["--no-error-on-unmatched-pattern"] if globs else []
    return Taken([*globs, *optional, *flags], sources_of(used))


def _eslint_globs(commands: ProjectCommands, call: ToolCall, arguments: Arguments) -> list[str]:
    """Globs for the committed files that a call reads, where they are not all JavaScript."""
    suffixes = [word.lstrip(".") for word in ",".join(arguments.values("--ext")).split(",")]
    globs = []
    for word in arguments.operands or ["."]:
        if path := commands.path(call.folder, word):
            globs += [f"{path}/**/*.{suffix}" for suffix in suffixes if suffix.isalnum()]
        elif "*" in word:
            globs.append(word)
    others = [path for path in commands.tree.files if not path.endswith(".js")]
    globs = [glob.removeprefix("./") for glob in globs if not glob.startswith("./-")]
    return [glob for glob in globs if any(matches(path, [glob]) for path in others)]


def node_runner(commands: ProjectCommands, name: str) -> Taken:
    """The config file that every call of jest or vitest names, if it would find none by itself."""
    calls, configs = _calls_here(commands, name), set()
    for call in calls:
        words = parse(call.arguments, valued=_CONFIG, switches=["*"]).values(*_CONFIG)
        configs.add(commands.path(call.folder, words[-1]) if words else None)
    usual = (f"{name}.config.", "vite.config.")
    has_own = any(path.startswith(usual) for path in commands.tree.files)
    has_own |= name in (data_formats.jsonc(commands.tree.text("package.json")) or {})
    if len(configs) == 1 and (config := configs.pop()) in commands.tree.files and not has_own:
        return Taken([f"--config={config}"], calls[0].source)
    return Taken()


def tsc(commands: ProjectCommands) -> Taken:
    """The stricter settings with which the project checks its main `tsconfig.json`."""
    for call in _calls_here(commands, "tsc"):
        arguments = parse(call.arguments, valued=(*_TSC_PROJECT, *_TSC_VALUED), switches=["*"])
        projects = {commands.path(call.folder, word) for word in arguments.values(*_TSC_PROJECT)}
        # An operand is a file to check in place of the project, or the `false` of `--strict false`.
        is_main = projects <= {".", "tsconfig.json"} and not arguments.operands
        if is_main and (flags := [name for name in _TSC_TIGHTENS if name in call.arguments]):
            return Taken(flags, call.source)
    return Taken()


def clippy(commands: ProjectCommands) -> Taken | None:
    """The levels that the project gives to lints, or None if it does not run clippy."""
    for call in _calls_here(commands, "cargo"):
        if "clippy" in call.arguments[:2] and "--fix" not in call.arguments:
            levels = []
            for name, lint in parse(call.arguments, valued=_CLIPPY_LEVELS, switches=["*"]).options:
                if name in _CLIPPY_LEVELS and re.fullmatch(r"\w[\w:-]*", lint or ""):
                    # A denied lint would stop the compiler, and hide the findings of later crates.
                    level = "-A" if name in ("-A", "--allow") else "-W"
                    levels += [] if lint == "warnings" else [level, str(lint)]
            return Taken(["--", *levels] if levels else [], call.source)
    return None


def go_vet(commands: ProjectCommands) -> Taken | None:
    """No options, since build tags may need what this machine lacks; None if it is not run."""
    calls = [call for call in _calls_here(commands, "go") if call.arguments[:1] == ("vet",)]
    return Taken([], calls[0].source) if calls else None


def _calls_here(commands: ProjectCommands, name: str) -> list[ToolCall]:
    return [call for call in commands.calls(name) if commands.path(call.folder) == "."]
