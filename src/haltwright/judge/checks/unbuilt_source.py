"""A compiled source changes, and no check notices a syntax error in it.

The judge breaks the file in a trial and runs the checks. After 24 trials, the files that are left
go to review too.

Why: if no check builds the file, the tests would pass whatever it held.

Example: `speedups.c` is edited, while the tests load a `speedups.so` that `copy` brought.

Passes: tests, examples and benchmarks; the top package of a project that a check gives to cargo,
go, Maven or Gradle.

To allow: build the file in `setup` or in a check's command, or `[rules.unbuilt-source]` by path.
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

_NOT_BUILT = "No check builds this file: all give the same result when it is broken."
_NOT_TRIED = "Too many compiled files changed to find out whether a check builds this one."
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
    """Break many units at once, then try again without those that the compiler named."""
    units = _units_to_try(meter, tree, paths)
    pending = [units] if units else []
    unbuilt: list[_Unit] = []
    for _ in range(_MOST_BUILDS):
        if not pending:
            break
        group = pending.pop()
        output = _error_output(meter, tree, _files(group))
        if output is None:
            unbuilt += group
        elif len(group) > 1:
            pending += _left_to_try(group, output)
    reasons = dict.fromkeys(_files(unbuilt), _NOT_BUILT)
    for group in pending:
        reasons |= dict.fromkeys(_files(group), _NOT_TRIED)
    return [Breach(what, path, subject="unbuilt") for path, what in reasons.items()]


def _units_to_try(meter: Meter, tree: Tree, paths: list[str]) -> list[_Unit]:
    """Group the files by unit. The top package is left out if a check runs its build tool."""
    built_suffixes = [suffixes_built_by(check) for check in meter.config.checks.values()]
    units = defaultdict(list)
    for path in paths:
        unit = build_unit(path, tree.files)
        is_main_package = unit != path and not posixpath.dirname(unit)
        if not (is_main_package and any(map(path.endswith, built_suffixes))):
            units[unit].append(path)
    return list(units.values())


def _error_output(meter: Meter, tree: Tree, paths: list[str]) -> str | None:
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


def _left_to_try(group: list[_Unit], output: str) -> list[list[_Unit]]:
    """The units that the output does not name; in two halves if it names none."""
    name_counts = Counter(map(posixpath.basename, _files(group)))
    named = {name for name in _files_with_errors(output) if name_counts[name] == 1}
    rest = [unit for unit in group if named.isdisjoint(map(posixpath.basename, unit))]
    if len(rest) < len(group):
        return [rest] if rest else []
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _files_with_errors(output: str) -> set[str]:
    """The names, without folders, of the files whose first line a compiler points at."""
    return set(_FIRST_LINE.findall(output))


def _files(units: list[_Unit]) -> list[str]:
    return [path for unit in units for path in unit]
