"""What follows for a plan's other tasks from those that are merged or have failed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from haltwright.model.plan import Task, resolve
from haltwright.model.summary import TaskStatus
from haltwright.model.text import count

Outcome = tuple[str, str]  # a status, and the reason for it

MERGED = ("merged", "")
_MANUAL = ("blocked", "it needs a person; do it, and tick it on the branch")


def with_consequences(
    tasks: Sequence[Task], start: str | None, known: Mapping[str, Outcome]
) -> dict[str, Outcome]:
    """Adds the tasks that lie before `start`, need a person, or depend on a failure."""
    ids = [task.id for task in tasks]
    first = resolve(start or "", ids)
    cut = ids.index(first) if first else 0
    rest = tasks[cut:]
    outcomes = {task.id: _MANUAL for task in rest if task.manual} | dict(known)
    failed = [task for task in rest if outcomes.get(task.id, MERGED) != MERGED]
    while failed:
        cause = failed.pop()
        for task in (each for each in rest if each.id not in outcomes):
            if cause.id in task.depends or (task.group and task.group == cause.group):
                outcomes[task.id] = ("skipped", f"it needs {cause.id}, which is not merged")
                failed.append(task)
    return dict.fromkeys(ids[:cut], ("skipped", f"the run starts from {first}")) | outcomes


def statuses(tasks: Iterable[Task], outcomes: Mapping[str, Outcome]) -> tuple[TaskStatus, ...]:
    return tuple(
        TaskStatus(id=task.id, title=task.title, status=status, reason=reason)
        for task in tasks
        for status, reason in [outcomes.get(task.id, ("open", ""))]
    )


def all_merged(tasks: Iterable[TaskStatus]) -> bool:
    return all(each.status == "merged" for each in tasks)


def tallied(tasks: Iterable[TaskStatus], noun: str, verb: str) -> str:
    """As in "3 of 5 tasks merged, 2 skipped."."""
    totals = Counter(each.status for each in tasks)
    rest = [f", {number} {status}" for status, number in totals.items() if status != "merged"]
    return f"{totals['merged']} of {count(totals.total(), noun)} {verb}{''.join(rest)}."
