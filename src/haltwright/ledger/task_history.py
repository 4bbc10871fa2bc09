"""What became of each task's last try, for the records."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from haltwright.ledger.state import State
from haltwright.ledger.task_status import step_task_ids
from haltwright.model.config.protocols import REVIEWERS
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.steps import Judged, StepOpened
from haltwright.model.events.tasks import PlanRead, Queued
from haltwright.model.plan import Task
from haltwright.system.globs import matches

Keyed = TypeVar("Keyed", CallFinished, Judged)


@dataclass
class TaskHistory:
    task: Task
    step: StepOpened
    calls: list[CallFinished] = field(default_factory=list)
    judgements: list[Judged] = field(default_factory=list)
    queued: Queued | None = None

    @property
    def changed(self) -> tuple[str, ...]:
        return self.queued.files if self.queued else ()

    @property
    def untouched(self) -> list[str]:
        named = self.task.files
        return [each for each in named if not any(matches(path, [each]) for path in self.changed)]

    @property
    def evidence(self) -> str:
        """What a tick rests on, beside green checks."""
        return "diff" if self.changed else "verify" if self.task.verify else "review"

    @property
    def green(self) -> bool:
        return bool(self.judgements) and self.judgements[-1].verdict.verdict != "reject"

    @property
    def rounds(self) -> list[list[CallFinished]]:
        """The reviewers' verdicts, by the attempt that they were about."""
        rounds: dict[str, list[CallFinished]] = {}
        for call in self.calls:
            if call.role in REVIEWERS and call.reply.verdict:
                rounds.setdefault(call.key.rpartition(f"/{call.role}")[0], []).append(call)
        return list(rounds.values())

    @property
    def approved(self) -> bool:
        return bool(self.rounds) and all(c.reply.verdict == "approve" for c in self.rounds[-1])

    @property
    def work(self) -> str:
        """The commit with its last candidate, which the attic keeps reachable."""
        built = [call.candidate for call in self.calls if call.role not in REVIEWERS]
        return self.queued.tip if self.queued else built[-1] if built else self.step.base


def task_histories(state: State) -> dict[str, TaskHistory]:
    read = state.last(PlanRead)
    tasks = {task.id: task for task in (read.tasks if read else ())}
    found = {
        name: TaskHistory(tasks[name], step)
        for step in state.all(StepOpened)
        for name in step_task_ids(step)
        if name in tasks
    }
    calls = _by_step(each for each in state.all(CallFinished) if not each.void)
    judgements = _by_step(state.all(Judged))
    queued = {each.step: each for each in state.all(Queued)}
    for history in found.values():
        step = history.step.step
        history.calls, history.judgements = calls[step], judgements[step]
        history.queued = queued.get(step)
    return found


def _by_step(events: Iterable[Keyed]) -> dict[str, list[Keyed]]:
    found = defaultdict(list)
    for event in events:
        found[event.key.partition("/")[0]].append(event)
    return found
