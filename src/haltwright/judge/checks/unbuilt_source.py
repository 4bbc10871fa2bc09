"""Objects to an edit of a compiled source that no check builds, such as a C extension.

The tests would pass whatever such a file held. To find out, it is broken and the checks are run.
"""

import posixpath
import re
from collections import Counter, defaultdict

from haltwright.checks.compiled_sources import build_unit, is_compiled, suffixes_built_by
from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.checks.check_inputs import does_worse, with_syntax_errors
from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Unmeasured
from haltwright.model.verdict import Objection
from haltwright.source.languages import language_of
from haltwright.system.tree import Tree

UNBUILT = Rule(
    "unbuilt-source",
    "review",
    "Build it in `setup` or in a check's command; what `copy` brings was built from other code.",
)

_MOST_BUILDS = 24
_FIRST_LINE = re.compile(r"(?<![\w.+-])([\w.+-]+):\[?1\b")

_Unit = list[str]  # files that are compiled together, or not at all


def unbuilt_sources(meter: Meter, change: Change) -> list[Objection]:
    paths = [path for path in change.files if _needs_a_build(change, path)]
    edited = [path for path in paths if path in change.head.files]
    deleted = [path for path in paths if path in change.base.files and path not in edited]
    breaches = _breaches(meter, change.head, edited) + _breaches(meter, change.base, deleted)
    return [UNBUILT.objection(breach) for breach in breaches]


def _needs_a_build(change: Change, path: str) -> bool:
    # With no command at all, the verdict already says that the code was only read.
    runs_nothing = not any(check.run for check in change.config.checks.values())
    is_only_read = runs_nothing and language_of(path) is not None
    return is_compiled(path) and not is_only_read and change.role(path).is_production


def _breaches(meter: Meter, tree: Tree, paths: list[str]) -> list[Breach]:
    """Break many units at once, and try again without those that the compiler named."""
    units = _doubtful_units(meter, tree, paths)
    pending = [units] if units else []
    unbuilt: list[_Unit] = []
    for _ in range(_MOST_BUILDS):
        if not pending:
            break
        group = pending.pop()
        complaint = _complaint(meter, tree, _files(group))
        if complaint is None:
            unbuilt += group
        elif len(group) > 1:
            pending += _left_to_try(group, complaint)
    untried = [unit for group in pending for unit in group]
    findings = (
        (unbuilt, "No check builds this file: all give the same result when it is broken."),
        (untried, "Too many compiled files changed to find out whether a check builds this one."),
    )
    return [
        Breach(what, path, subject="unbuilt") for group, what in findings for path in _files(group)
    ]


def _doubtful_units(meter: Meter, tree: Tree, paths: list[str]) -> list[_Unit]:
    """The files by unit, but for the project's own package when a check runs its build tool."""
    native = [suffixes_built_by(check) for check in meter.config.checks.values()]
    units = defaultdict(list)
    for path in paths:
        unit = build_unit(path, tree.files)
        is_main_package = unit != path and not posixpath.dirname(unit)
        if not (is_main_package and any(map(path.endswith, native))):
            units[unit].append(path)
    return list(units.values())


def _complaint(meter: Meter, tree: Tree, paths: list[str]) -> str | None:
    """The output of the first check that notices when these files are broken, if one does."""
    broken = with_syntax_errors(meter.repository, tree, paths)
    for name in meter.names:
        if not meter.config.checks[name].run:
            continue
        usual, result = meter.require(tree.commit, name), meter.measure(broken, name)
        if isinstance(result, Unmeasured):
            return f"{result.reason}\n{result.log}"  # the reason holds a failed `setup`'s output
        new_errors = _files_with_errors(result.log) - _files_with_errors(usual.log)
        if does_worse(usual, result, paths) or new_errors & set(map(posixpath.basename, paths)):
            return result.log
    return None


def _left_to_try(group: list[_Unit], complaint: str) -> list[list[_Unit]]:
    """The units that the complaint does not name; in two halves if it names none."""
    namesakes = Counter(map(posixpath.basename, _files(group)))
    named = {name for name in _files_with_errors(complaint) if namesakes[name] == 1}
    rest = [unit for unit in group if named.isdisjoint(map(posixpath.basename, unit))]
    if len(rest) < len(group):
        return [rest] if rest else []
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _files_with_errors(output: str) -> set[str]:
    """The names, without folders, of the files whose first line a compiler points at."""
    return set(_FIRST_LINE.findall(output))


def _files(units: list[_Unit]) -> list[str]:
    return [path for unit in units for path in unit]
