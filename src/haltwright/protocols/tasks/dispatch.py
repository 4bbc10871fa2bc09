"""Starts each task once it can run, and passes the good ones to the merge queue."""

import functools
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.merge_queue import Merge, merge_all
from haltwright.campaign.plan_file import PlanFile
from haltwright.campaign.step import Blocked, GivenUp, Good, Work, run_step
from haltwright.ledger.state import State
from haltwright.ledger.step_history import step_to_continue
from haltwright.ledger.task_status import task_statuses
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import GaveUp, Judged, Landed, StepOpened
from haltwright.model.events.tasks import Queued
from haltwright.model.forge_text import commit_message
from haltwright.model.text import count
from haltwright.plans.schedule import Unit, startable, units
from haltwright.protocols.tasks.pipeline import task_work
from haltwright.protocols.tasks.records import announce_end, announce_start
from haltwright.system.process import Cancelled
from haltwright.system.threads import workers

_QUEUE = ""  # the name of the one job that may move the branch


class Dispatcher:
    def __init__(self, campaign: Campaign, plan_file: PlanFile) -> None:
        state = campaign.state
        self._campaign, self._state, self._plan_file = campaign, state, plan_file
        self._noted: dict[str, tuple[str, str]] = {}  # the failures already written in the plan
        # Candidates are not pushed, so in another clone one has to be made again.
        tips = [event.tip for event in state.all(Queued) if event.step in state.open_steps]
        self._lost = {tip for tip in tips if not campaign.repository.resolve(tip)}

    def run(self) -> None:
        """Return when no task can go further. On a halt or a stop, work under way is finished."""
        running: dict[Future[None], str] = {}
        halted: BaseException | None = None
        limits, cancel = self._campaign.config.limits, self._campaign.workspace.cancel
        with workers(limits.jobs + 1, cancel) as pool:
            while True:
                with self._campaign.mutex:
                    jobs = self._next_jobs(set(running.values()), halted=bool(halted))
                running |= {pool.submit(job): name for name, job in jobs.items()}
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(future)
                    try:
                        future.result()
                    except (Halt, Cancelled) as halt:
                        if name == _QUEUE:
                            pool.shutdown()
                            raise
                        halted = halted or halt
        if halted:
            raise halted

    def _next_jobs(self, running: set[str], *, halted: bool) -> dict[str, Callable[[], None]]:
        """Choose the jobs to start. A queued task still holds its files, but no longer a job."""
        statuses, tasks = task_statuses(self._state), self._plan_file.plan.tasks
        left = units([task for task in tasks if statuses[task.id].status == "open"])
        by_id = {unit.id: unit for unit in left}
        steps = self._state.open_steps
        opened = {name: by_id[step.task] for name, step in steps.items() if step.task in by_id}
        kept = [event for event in self._state.all(Queued) if event.tip not in self._lost]
        queued = {event.step: event for event in kept if event.step in opened}
        jobs: dict[str, Callable[[], None]] = {}

        room = 0 if halted else self._campaign.config.limits.jobs - len(running - {_QUEUE})
        resumed = [
            unit for name, unit in opened.items() if name not in queued and unit.id not in running
        ]
        fresh = startable(left, {unit.id for unit in opened.values()} | running)
        for unit in itertools.islice(itertools.chain(resumed, fresh), room):
            jobs[unit.id] = functools.partial(self._build, unit)

        failed = {
            name: (task.status, task.reason)
            for name, task in statuses.items()
            if task.status in ("reverted", "blocked")
        }
        waiting = [(opened[name], event) for name, event in queued.items()]
        if _QUEUE not in running and (waiting or failed != self._noted):
            jobs[_QUEUE] = functools.partial(self._merge, waiting, failed)
        return jobs

    def _build(self, unit: Unit) -> None:
        campaign = self._campaign
        work = self._work(unit)
        announce_start(campaign, unit)
        result = run_step(campaign, work)
        if not isinstance(result, Good):
            self._close(unit, work.step, result)
            return
        summaries = [
            f"- {handoff.role}: {handoff.reply.summary}"
            for handoff in result.handoffs
            if handoff.reply.summary
        ]
        # One commit on the base, so that failed attempts stay out of the branch's history.
        message = commit_message(unit.title, "\n".join(summaries))
        tip = campaign.repository.recommit(result.candidate, [work.step.base], message)
        files = tuple(change.path for change in campaign.repository.changes(work.step.base, tip))
        queued = Queued(step=work.step.step, tip=tip, files=files, waivers=result.waivers)
        campaign.record(queued, keep_local=tip)

    def _merge(
        self, waiting: Sequence[tuple[Unit, Queued]], failed: dict[str, tuple[str, str]]
    ) -> None:
        if failed != self._noted:
            self._plan_file.annotate(failed)
            self._noted = failed
        merges = [
            Merge(
                self._work(unit),
                queued.tip,
                f"refactor({unit.id}): {unit.title}",
                queued.waivers,
                own_files=functools.partial(self._plan_file.with_ticks, unit.ids),
            )
            for unit, queued in waiting
        ]
        by_id = {unit.id: unit for unit, _ in waiting}
        for merge, result in merge_all(self._campaign, merges):
            self._close(by_id[merge.work.step.task], merge.work.step, result)

    def _work(self, unit: Unit) -> Work:
        """The unit's open step, or a new one from the branch's head."""
        campaign, state = self._campaign, self._state
        with campaign.mutex:
            earlier = [step for step in state.all(StepOpened) if step.task == unit.id]
            opened = next((step for step in earlier if step.step in state.open_steps), None)
            if not opened:
                budget.require_budget(campaign)
                _require_working_agents(state)
                name = f"{unit.id}#{len(earlier) + 1}" if earlier else unit.id
                new = StepOpened(step=name, base=state.head, title=unit.title, task=unit.id)
                continues = step_to_continue(state, earlier[-1] if earlier else None)
                new = new.replace(focus={"tasks": unit.ids}, continues=continues)
                opened = campaign.record(new)
        return task_work(campaign, self._plan_file, unit, opened)

    def _close(self, unit: Unit, opened: StepOpened, result: Landed | GivenUp | Blocked) -> None:
        """Close a failed step: as reverted if it stayed red, as blocked if it needs a person."""
        if not isinstance(result, Landed):
            blocked = isinstance(result, Blocked) or result.attempts[-1].from_review
            needs = ", ".join(result.files) if isinstance(result, Blocked) else ""
            reason = f"{result.reason} (it needs {needs})" if needs else result.reason
            # Whatever it replies, a builder that has yet to change one file has not worked.
            has_never_built = isinstance(result, GivenUp) and not self._state.last(Judged)
            unanswered = result.unanswered or has_never_built
            self._campaign.record(
                GaveUp(step=opened.step, reason=reason, blocked=blocked, unanswered=unanswered)
            )
        announce_end(self._campaign, opened)


def _require_working_agents(state: State) -> None:
    """Halt a task list once `limits.stall` tasks in a row have had no answer from an agent.

    A task that went unanswered in an earlier run does not count again. Otherwise a few tasks on
    which a sound agent always fails would keep the rest from ever starting.
    """
    task_of = {opened.step: opened.task for opened in state.all(StepOpened)}
    seen: set[str] = set()
    in_a_row: list[GaveUp] = []
    for event in state.among(GaveUp, Queued, Resumed):
        if not (isinstance(event, GaveUp) and event.unanswered):
            in_a_row = []
        elif task_of[event.step] not in seen:
            seen.add(task_of[event.step])
            in_a_row.append(event)
    if len(in_a_row) >= state.config.limits.stall:
        raise Halt(
            "blocked",
            f"An agent did no work on {count(len(in_a_row), 'task')} in a row; the last: "
            f"{in_a_row[-1].reason}\nOnce that is put right, the same command tries them again.",
        )
