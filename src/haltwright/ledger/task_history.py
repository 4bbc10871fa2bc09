"""Collects the calls and verdicts of each task's latest step, for the records."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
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
    calls: list[CallFinished]
    judgements: list[Judged]
    queued: Queued | None

    @property
    def changed(self) -> tuple[str, ...]:
        return self.queued.files if self.queued else ()

    @property
    def untouched(self) -> list[str]:
        """The files that the task names and did not change."""
        return [
            pattern
            for pattern in self.task.files
            if not any(matches(path, [pattern]) for path in self.changed)
        ]

    @property
    def evidence(self) -> str:
        """What shows that the task is done, besides passing checks."""
        if self.changed:
            return "diff"
        return "verify" if self.task.verify else "review"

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
        rounds = self.rounds
        return bool(rounds) and all(call.reply.verdict == "approve" for call in rounds[-1])

    @property
    def work(self) -> str:
        """The commit of the task's last candidate."""
        if self.queued:
            return self.queued.tip
        built = [call.candidate for call in self.calls if call.role not in REVIEWERS]
        return built[-1] if built else self.step.base


def task_histories(state: State) -> dict[str, TaskHistory]:
    read = state.last(PlanRead)
    tasks = {task.id: task for task in (read.tasks if read else ())}
    calls = _by_step(call for call in state.all(CallFinished) if not call.void)
    judgements = _by_step(state.all(Judged))
    queued = {event.step: event for event in state.all(Queued)}
    histories = {}
    for opened in state.all(StepOpened):
        step = opened.step
        for name in step_task_ids(opened):
            if name in tasks:
                events = calls[step], judgements[step], queued.get(step)
                histories[name] = TaskHistory(tasks[name], opened, *events)
    return histories


def _by_step(events: Iterable[Keyed]) -> dict[str, list[Keyed]]:
    found = defaultdict(list)
    for event in events:
        found[event.key.partition("/")[0]].append(event)
    return found
