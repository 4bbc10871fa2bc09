"""Starts each task when its turn comes, and feeds the good ones to the merge queue."""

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
from haltwright.ledger.task_status import task_statuses
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import GaveUp, Judged, Landed, StepOpened
from haltwright.model.events.tasks import Queued
from haltwright.model.forge_text import commit_message
from haltwright.model.text import count
from haltwright.plans.schedule import Unit, startable, units
from haltwright.protocols.tasks.pipeline import work_on
from haltwright.protocols.tasks.records import announce_end, announce_start
from haltwright.system.process import Cancelled
from haltwright.system.threads import workers

_QUEUE = ""  # the name of the one job that may move the branch


class Dispatcher:
    def __init__(self, campaign: Campaign, plan_file: PlanFile) -> None:
        self._campaign, self._state, self._plan_file = campaign, campaign.state, plan_file
        self._noted: dict[str, tuple[str, str]] = {}
        # The attic does not travel, so in another clone a candidate has to be made again.
        waiting = [each for each in self._state.all(Queued) if each.step in self._state.open_steps]
        self._lost = {each.tip for each in waiting if not campaign.repository.resolve(each.tip)}

    def run(self) -> None:
        """Return when no task can go further. On a halt or a stop, work under way is finished."""
        running: dict[Future[None], str] = {}
        halted: BaseException | None = None
        with workers(
            self._campaign.config.limits.jobs + 1, self._campaign.workspace.cancel
        ) as pool:
            while True:
                with self._campaign.mutex:
                    jobs = self._next(set(running.values()), halted=bool(halted))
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

    def _next(self, running: set[str], *, halted: bool) -> dict[str, Callable[[], None]]:
        """A task that waits to be merged still holds its files, but no longer a job."""
        statuses = task_statuses(self._state)
        left = units([t for t in self._plan_file.plan.tasks if statuses[t.id].status == "open"])
        by_id = {unit.id: unit for unit in left}
        opened = {n: by_id[s.task] for n, s in self._state.open_steps.items() if s.task in by_id}
        kept = [each for each in self._state.all(Queued) if each.tip not in self._lost]
        queued = {each.step: each for each in kept if each.step in opened}
        jobs: dict[str, Callable[[], None]] = {}

        room = 0 if halted else self._campaign.config.limits.jobs - len(running - {_QUEUE})
        resumed = [u for name, u in opened.items() if name not in queued and u.id not in running]
        fresh = startable(left, {unit.id for unit in opened.values()} | running)
        for unit in itertools.islice(itertools.chain(resumed, fresh), room):
            jobs[unit.id] = functools.partial(self._build, unit)

        failed = {
            name: (each.status, each.reason)
            for name, each in statuses.items()
            if each.status in ("reverted", "blocked")
        }
        waiting = [(opened[name], each) for name, each in queued.items()]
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
        for one, result in merge_all(self._campaign, merges):
            self._close(by_id[one.work.step.task], one.work.step, result)

    def _work(self, unit: Unit) -> Work:
        """The unit's open step, or a new one from the branch's head."""
        campaign, state = self._campaign, self._state
        with campaign.mutex:
            earlier = [each for each in state.all(StepOpened) if each.task == unit.id]
            opened = next((each for each in earlier if each.step in state.open_steps), None)
            if not opened:
                budget.require_budget(campaign)
                _require_working_agents(state)
                name = f"{unit.id}#{len(earlier) + 1}" if earlier else unit.id
                new = StepOpened(step=name, base=state.head, title=unit.title, task=unit.id)
                opened = campaign.record(new.replace(focus={"tasks": unit.ids}))
        return work_on(campaign, self._plan_file, unit, opened)

    def _close(self, unit: Unit, opened: StepOpened, result: Landed | GivenUp | Blocked) -> None:
        """Red to the end is reverted. Green but never approved is blocked: a person must choose."""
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
