"""Takes the options with which a project runs unittest's discovery, or Django's runner."""

import posixpath
from fnmatch import fnmatchcase

from haltwright.checks.project_commands import ProjectCommands
from haltwright.checks.project_commands.script import is_known
from haltwright.checks.tool_options import Taken, is_under, parse

_START, _PATTERN = ("-s", "--start-directory"), ("-p", "--pattern")
_TOP = ("-t", "--top-level-directory")


def unittest(commands: ProjectCommands, usual_tests: set[str]) -> Taken | None:
    """The arguments of a `unittest discover` that finds all the usual test files, and more."""
    for call in commands.calls("unittest"):
        arguments = parse(call.arguments, valued=(*_START, *_PATTERN, *_TOP, "-k"), switches=["*"])
        if arguments.operands[:1] != ["discover"] or not arguments.is_complete:
            continue
        operands = arguments.operands[1:]
        start = commands.path(call.folder, [*arguments.values(*_START), *operands[:1], "."][0])
        pattern = [*arguments.values(*_PATTERN), *operands[1:2], "test*.py"][0]
        tops = [commands.path(call.folder, word) for word in arguments.values(*_TOP) + operands[2:]]
        if start is None or not all(tops) or not is_known(pattern) or pattern.startswith("-"):
            continue
        if discovered(commands, start, pattern) > usual_tests:
            top = ["-t", str(tops[0])] if tops else []
            return Taken(["discover", "-s", start, "-p", pattern, *top], call.source)
    return None


def discovered(commands: ProjectCommands, start: str, pattern: str = "test*.py") -> set[str]:
    """The modules under a folder whose names match. Discovery enters only packages."""
    files, found = commands.tree.files, set()
    for path in files:
        folder, name = posixpath.split(path)
        is_entered = (folder or ".") == start or f"{folder}/__init__.py" in files
        if is_entered and name.endswith(".py") and fnmatchcase(name, pattern):
            found.add(path)
    return {path for path in found if is_under(path, [start])}


def django(commands: ProjectCommands) -> Taken:
    """The settings module that every call of `manage.py test` names, if they agree on one."""
    calls = [call for call in commands.calls("manage.py") if call.arguments[:1] == ("test",)]
    parsed = (parse(call.arguments, valued=["--settings"], switches=["*"]) for call in calls)
    modules = {"".join(arguments.values("--settings")[-1:]) for arguments in parsed}
    if len(modules) == 1 and (module := modules.pop()) and commands.module_path(module):
        return Taken([f"--settings={module}"], calls[0].source)
    return Taken()
