"""Starts a fleet's jobs a few at a time, and records their results."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from haltwright.fleet.file import Fleet
from haltwright.fleet.pull_request import Publisher
from haltwright.fleet.records import Records
from haltwright.fleet.shared_state import Executor, SharedState
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Heartbeat, Job, Proposal, Result, Task
from haltwright.model.observer import Observer
from haltwright.model.text import short_list
from haltwright.system.threads import workers

_FAILURES = ("failed", "diverged", "exhausted")


class Canary:
    """Halts the fleet if most of the first repositories fail.

    One that is broken or already done shows nothing, so the next takes its place.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._seen = 0
        self._failed: list[str] = []

    def record_result(self, result: Result) -> None:
        if result.tried and self._seen < self._size:
            self._seen += 1
            if result.outcome in _FAILURES:
                self._failed.append(result.repository)

    def room(self, jobs: int) -> int:
        """Returns how many repositories may be running."""
        if self.halt_reason:
            return 0
        return min(jobs, self._size - self._seen) if self._seen < self._size else jobs

    @property
    def halt_reason(self) -> str:
        if 2 * len(self._failed) <= self._size:
            return ""
        return (
            f"the fleet halted, since {len(self._failed)} of a canary wave of {self._size} failed: "
            f"{short_list(self._failed)}. Change the agent or the limits, or set `canary = 0`."
        )


@dataclass(frozen=True)
class Outcome:
    results: list[Result]
    halted: str = ""  # why some repositories were not started


class _FleetLink:
    """The fleet's end of a job's link."""

    def __init__(self, url: str, shared: SharedState, show: Callable[[Heartbeat], None]) -> None:
        self.cancel = shared.cancel
        self._url = url
        self._shared = shared
        self._show = show

    def send_heartbeat(self, heartbeat: Heartbeat) -> None:
        self._shared.record_heartbeat(self._url, heartbeat)
        self._show(heartbeat)

    def admit(self, agent: str, ticket: str) -> str:
        return self._shared.admit(self._url, agent, ticket)


class Scheduler:
    def __init__(self, fleet: Fleet, execute: Executor, observer: Observer) -> None:
        self._fleet = fleet
        self._execute = execute
        self._observer = observer
        self._records = Records(fleet.folder)
        self._shared = SharedState(fleet.keys.usd)
        self._has_warned = False
        self._repositories = fleet.repositories()
        fleet.validate(self._repositories)

    def measure(self, task: Task) -> Outcome:
        """Runs a task that only measures in every repository, and records nothing."""

        def visit(job: Job) -> Result:
            return self._execute(job, _FleetLink(job.url, self._shared, lambda _: None)).result

        with self._records.locked():
            results = self._run_all(self._repositories, task, visit, Canary(0))
        found = {result.repository: result for result in results}
        return Outcome([found[name] for name in self._repositories])

    def run(self, publisher: Publisher | None, *, only_failed: bool) -> Outcome:
        records, canary = self._records, Canary(self._fleet.keys.canary)
        with records.locked():
            records.write_index(self._repositories)
            wanted = {}
            for name, url in self._repositories.items():
                if earlier := records.read(url):
                    self._shared.record_result(url, earlier)
                failed = earlier and (earlier.outcome == "failed" or earlier.pull_request_error)
                if failed or not only_failed:
                    wanted[name] = url
            ran = self._run_all(wanted, "run", lambda job: self._run(job, publisher), canary)
        return Outcome(records.results(), canary.halt_reason if len(ran) < len(wanted) else "")

    def _run_all(
        self, wanted: Mapping[str, str], task: Task, visit: Callable[[Job], Result], canary: Canary
    ) -> list[Result]:
        jobs, waiting = self._fleet.keys.jobs, deque(wanted.items())
        done: list[Result] = []
        running: set[Future[Result]] = set()
        with workers(jobs, self._shared.cancel) as pool:
            while True:
                while waiting and len(running) < canary.room(jobs):
                    job = self._fleet.job(*waiting.popleft(), task, len(self._repositories))
                    running.add(pool.submit(visit, job))
                if not running:
                    return done
                activity = f"{len(done)} of {len(wanted)} done, {len(running)} running"
                self._observer.on_activity(activity)
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for result in (future.result() for future in finished):
                    done.append(result)
                    canary.record_result(result)
                    outcome = f"{result.repository}: {result.outcome}"
                    self._observer.on_message(f"{len(done)}/{len(wanted)} {outcome}")

    def _run(self, job: Job, publisher: Publisher | None) -> Result:
        records, shared, url = self._records, self._shared, job.url
        earlier = records.read(url)

        def save(result: Result) -> Result:
            address = result.pull_request or (earlier.pull_request if earlier else None)
            result = result.replace(
                spent=max(result.spent, shared.spent_in(url)),
                unpriced=result.unpriced or shared.is_unpriced(url),
                pull_request=address,
            )
            records.write(url, result)
            return result

        def show(heartbeat: Heartbeat) -> None:
            running = Result(repository=job.repository, outcome="running", reason=heartbeat.line)
            save(running.replace(metrics=heartbeat.metrics, sizes=heartbeat.sizes))
            if heartbeat.unpriced and self._fleet.keys.usd is not None:
                self._warn_of_unknown_cost()

        show(Heartbeat())
        job = job.replace(
            learnings=shared.learnings(), codemods=shared.codemods(url), funded=not shared.refusal()
        )
        delivery: Delivery = self._execute(job, _FleetLink(url, shared, show))
        result = save(records.with_local_paths(url, delivery))
        is_known = earlier and earlier.learnings == result.learnings and earlier.summary
        shared.record_result(url, result.replace(learnings=()) if is_known else result)
        shared.record_heartbeat(url, Heartbeat(spent=result.spent))
        if publisher and delivery.proposal:
            result = save(self._publish(publisher, url, delivery.proposal, result))
        return result

    def _warn_of_unknown_cost(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._observer.on_message(
                "warning: the cost of an agent's call is unknown, so the fleet's `usd` cannot "
                "hold for that agent."
            )

    def _publish(
        self, publisher: Publisher, url: str, proposal: Proposal, result: Result
    ) -> Result:
        try:
            pull = publisher.publish(url, proposal, self._shared.cancel)
        except HaltwrightError as error:
            return result.replace(pull_request_error=str(error))
        return result.replace(pull_request=pull.url)
