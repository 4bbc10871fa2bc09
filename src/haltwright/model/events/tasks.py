"""Events of a campaign that follows a plan."""

from haltwright.model.events import Event
from haltwright.model.plan import Task
from haltwright.model.verdict import Waiver


class PlanRead(Event):
    """The tasks at `path` on the branch, read at the start of each run: a person may edit them."""

    kind = "plan-read"

    path: str
    tasks: tuple[Task, ...]


class Queued(Event):
    """A step's candidate is good, and waits to be merged."""

    kind = "queued"

    step: str
    tip: str
    files: tuple[str, ...] = ()  # that it changes
    waivers: tuple[Waiver, ...] = ()
    progress: bool = True  # on its own base


class TasksUndone(Event):
    """These tasks were done, and their `Verify` commands fail on the branch's head."""

    kind = "tasks-undone"

    reasons: dict[str, str]  # by the task's id

    def headline(self) -> str:
        return " ".join(f"{task} is undone: {reason}." for task, reason in self.reasons.items())
