"""Where each task of a plan stands, as a fold of the ledger."""

from collections.abc import Sequence

from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.campaign import Amended, Answered
from haltwright.model.events.phases import PhasesTallied
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.events.tasks import PlanRead
from haltwright.model.plan import Task, resolve
from haltwright.model.summary import TaskStatus

Result = tuple[str, str]  # a status, and the reason for it

_MERGED = ("merged", "")
_MANUAL = ("blocked", "it needs a person; do it, and tick it on the branch")


def board(state: State) -> dict[str, TaskStatus]:
    """Each task's status, in the plan's order. It is empty for a campaign with no plan."""
    if tally := state.last(PhasesTallied):  # a roadmap's state is also in its PHASE-N.md files
        return {each.id: each for each in tally.tasks}
    read = state.last(PlanRead)
    if not read:
        return {}
    results = _results(state)
    ids = [task.id for task in read.tasks]
    first = resolve(state.config.start or "", ids)
    passed_over = ids[: ids.index(first)] if first else []
    rest = [task for task in read.tasks if task.id not in passed_over]
    results = {task.id: _MANUAL for task in rest if task.manual} | results
    _skip_dependents(rest, results)
    results = dict.fromkeys(passed_over, ("skipped", f"the run starts from {first}")) | results
    return {
        task.id: TaskStatus(id=task.id, title=task.title, status=status, reason=reason)
        for task in read.tasks
        for status, reason in [results.get(task.id, ("open", ""))]
    }


def tasks_of(step: StepOpened) -> list[str]:
    """A step takes on one task, or a group of them."""
    return list(step.focus.get("tasks") or [step.task])


def _results(state: State) -> dict[str, Result]:
    results: dict[str, Result] = {}
    steps: dict[str, list[str]] = {}
    for event in (entry.event for entry in state.entries):
        match event:
            case PlanRead():  # the checkbox is the truth
                unticked = {(task.id, _MERGED) for task in event.tasks if task.boxed}
                results = dict(each for each in results.items() if each not in unticked)
                results |= {task.id: _MERGED for task in event.tasks if task.done}
            case StepOpened():
                steps[event.step] = tasks_of(event)
            case Landed():
                results |= {name: _MERGED for step in event.steps for name in steps.get(step, ())}
            case GaveUp():
                status = "blocked" if event.blocked else "reverted"
                results |= dict.fromkeys(steps.get(event.step, ()), (status, event.reason))
        if _may_help(event):
            results = {name: each for name, each in results.items() if each == _MERGED}
    return results


def _may_help(event: Event) -> bool:
    """Whether a person did something after which failed tasks deserve another try."""
    match event:
        case Answered():
            return bool(event.note or event.revise or event.allow)
        case Amended():
            return any(key.startswith(("agents.", "limits.attempts")) for key in event.keys)
    return isinstance(event, Landed) and event.by in ("person", "update")


def _skip_dependents(tasks: Sequence[Task], results: dict[str, Result]) -> None:
    failed = [task for task in tasks if results.get(task.id, _MERGED) != _MERGED]
    while failed:
        cause = failed.pop()
        for task in (each for each in tasks if each.id not in results):
            if cause.id in task.depends or (task.group and task.group == cause.group):
                results[task.id] = ("skipped", f"it needs {cause.id}, which is not merged")
                failed.append(task)
