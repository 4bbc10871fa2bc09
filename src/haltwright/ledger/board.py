"""Where each task of a plan stands, as a fold of the ledger."""

from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.campaign import Amended, Answered
from haltwright.model.events.phases import PhasesTallied
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.events.tasks import PlanRead
from haltwright.model.outcomes import MERGED, Outcome, statuses, with_consequences
from haltwright.model.summary import TaskStatus


def board(state: State) -> dict[str, TaskStatus]:
    """Each task's status, in the plan's order. It is empty for a campaign with no plan."""
    if tally := state.last(PhasesTallied):  # a roadmap's state is also in its PHASE-N.md files
        return {each.id: each for each in tally.tasks}
    read = state.last(PlanRead)
    if not read:
        return {}
    outcomes = with_consequences(read.tasks, state.config.start, _outcomes(state))
    return {each.id: each for each in statuses(read.tasks, outcomes)}


def tasks_of(step: StepOpened) -> list[str]:
    """A step takes on one task, or a group of them."""
    return list(step.focus.get("tasks") or [step.task])


def _outcomes(state: State) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    steps: dict[str, list[str]] = {}
    for event in state.among(PlanRead, StepOpened, Landed, GaveUp, Answered, Amended):
        match event:
            case PlanRead():  # the checkbox is the truth
                unticked = {(task.id, MERGED) for task in event.tasks if task.boxed}
                outcomes = dict(each for each in outcomes.items() if each not in unticked)
                outcomes |= {task.id: MERGED for task in event.tasks if task.done}
            case StepOpened():
                steps[event.step] = tasks_of(event)
            case Landed():
                outcomes |= {name: MERGED for step in event.steps for name in steps.get(step, ())}
            case GaveUp():
                status = "blocked" if event.blocked else "reverted"
                outcomes |= dict.fromkeys(steps.get(event.step, ()), (status, event.reason))
        if _may_help(event):
            outcomes = {name: each for name, each in outcomes.items() if each == MERGED}
    return outcomes


def _may_help(event: Event) -> bool:
    """Whether a person did something after which failed tasks deserve another try."""
    match event:
        case Answered():
            return bool(event.note or event.revise or event.allow)
        case Amended():
            return any(key.startswith(("agents.", "limits.attempts")) for key in event.keys)
    return isinstance(event, Landed) and event.by in ("person", "update")
