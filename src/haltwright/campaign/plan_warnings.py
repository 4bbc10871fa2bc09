"""Finds, before anything is spent, the tasks of a plan that the judge will refuse."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from haltwright.judge.guards.config_changed import config_changed, guarded_files
from haltwright.judge.guards.forbidden_path import forbidden_among, forbidden_path
from haltwright.judge.guards.too_large import too_large
from haltwright.judge.policy import apply_policy
from haltwright.judge.rules import Breach, Rule
from haltwright.model.config import Config
from haltwright.model.plan import Plan, Task, propagate_outcomes
from haltwright.model.verdict import Verdict
from haltwright.plans.schedule import Unit, units
from haltwright.source.manifests import is_lock_of
from haltwright.system.globs import matches
from haltwright.system.tree import Tree


@dataclass(frozen=True)
class PlanWarning:
    text: str
    is_certain: bool  # if not, it depends on what the task does to the file

    def __str__(self) -> str:
        return self.text


def plan_warnings(plan: Plan, config: Config, base: Tree) -> list[PlanWarning]:
    """Why the judge will refuse the open tasks, going by their `Files`."""
    left_out = propagate_outcomes(plan.tasks, config.start, {})
    tasks = [task for task in plan.tasks if not task.done and task.id not in left_out]
    warnings: list[PlanWarning] = []
    for task in tasks:
        warnings += _forbidden_files(task, config, base)
        warnings += _config_files(task, config, base)
    is_grouped = config.protocol != "phases"
    for unit in units(tasks if is_grouped else [task.replace(group="") for task in tasks]):
        warnings += _too_many_files(unit, config, base)
    return warnings


def _forbidden_files(task: Task, config: Config, base: Tree) -> Iterator[PlanWarning]:
    lists = {"`scope.forbid` names": config.scope.forbid, "its boundaries name": task.boundaries}
    for pattern in task.files:
        paths = _existing_files(pattern, base)
        if pattern not in base.entries:  # it may also stand for files that are still to be added
            is_folder = pattern.endswith("/") or any(
                path.startswith(f"{pattern}/") for path in paths
            )
            paths.append(posixpath.join(pattern, "_") if is_folder else pattern)
        for who_says, forbid in lists.items():
            breaches = forbidden_among(paths, forbid, base, base)
            if sum(_is_enforced(config, forbidden_path, found) for found in breaches) == len(paths):
                text = (
                    f"task {task.id} lists {pattern}: {who_says} it, so any change to it is refused"
                )
                yield PlanWarning(text, is_certain=True)


def _config_files(task: Task, config: Config, base: Tree) -> Iterator[PlanWarning]:
    named = [path for path in task.files if path in base.entries]
    for breach in guarded_files(config, base, named):
        if _is_enforced(config, config_changed, breach):
            text = f"task {task.id} lists {breach.path}, which `expect.config` does not name"
            yield PlanWarning(f"{text}: {breach.what}", is_certain=False)


def _too_many_files(unit: Unit, config: Config, base: Tree) -> Iterator[PlanWarning]:
    most = config.scope.max_files
    if not most or not _is_enforced(config, too_large, Breach("")):
        return
    listed = _count_files(list(dict.fromkeys(unit.files)), base)
    if listed > most:
        text = f"task {unit.id} lists {listed} files, and `scope.max_files` is {most}"
        yield PlanWarning(text, is_certain=True)


def _count_files(patterns: Sequence[str], base: Tree) -> int:
    """Count as `too-large` does. A folder or a glob need not change more than one file."""
    counted = [
        path for path in patterns if not any(is_lock_of(path, other, base) for other in patterns)
    ]
    # An old and a new file with one stem are taken for a rename.
    old = Counter(_stem(path) for path in counted if path in base.entries)
    new = Counter(_stem(path) for path in counted if path not in base.entries)
    return (old | new).total()


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _existing_files(pattern: str, base: Tree) -> list[str]:
    if pattern in base.entries:
        return [pattern]
    return [path for path in base.entries if matches(path, [pattern])]


def _is_enforced(config: Config, rule: Rule, breach: Breach) -> bool:
    return bool(apply_policy(config, Verdict(), [rule.objection(breach)]).findings)
