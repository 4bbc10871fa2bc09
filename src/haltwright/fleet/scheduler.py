"""Runs a fleet's jobs, a few at a time, wherever the executor sends them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from haltwright.fleet.file import Fleet
from haltwright.fleet.pull_request import Publisher
from haltwright.fleet.records import Records
from haltwright.fleet.shared_state import Commons, Executor
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Heartbeat, Job, Proposal, Result, Task
from haltwright.model.observer import Observer
from haltwright.model.text import short_list
from haltwright.system.threads import workers

_FAILURES = ("failed", "diverged", "exhausted")


class Canary:
    """A repository that is broken or already done shows nothing, so the next takes its place."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._seen = 0
        self._failed: list[str] = []

    def take_in(self, result: Result) -> None:
        if result.tried and self._seen < self._size:
            self._seen += 1
            self._failed += [result.repository] if result.outcome in _FAILURES else []

    def room(self, jobs: int) -> int:
        """How many repositories may be running."""
        if self.alarm:
            return 0
        return min(jobs, self._size - self._seen) if self._seen < self._size else jobs

    @property
    def alarm(self) -> str:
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


class _Line:
    """The fleet's end of a job's link."""

    def __init__(self, url: str, commons: Commons, show: Callable[[Heartbeat], None]) -> None:
        self.cancel = commons.cancel
        self._url = url
        self._commons = commons
        self._show = show

    def tell(self, pulse: Heartbeat) -> None:
        self._commons.hear(self._url, pulse)
        self._show(pulse)

    def admit(self, agent: str, ticket: str) -> str:
        return self._commons.admit(self._url, agent, ticket)


class Conductor:
    def __init__(self, fleet: Fleet, execute: Executor, observer: Observer) -> None:
        self._fleet = fleet
        self._execute = execute
        self._observer = observer
        self._records = Records(fleet.folder)
        self._commons = Commons(fleet.keys.usd)
        self._has_warned = False
        self._repositories = fleet.repositories()
        fleet.validate(self._repositories)

    def survey(self, task: Task) -> Outcome:
        """Measure every repository, recording nothing."""

        def visit(job: Job) -> Result:
            return self._execute(job, _Line(job.url, self._commons, lambda _: None)).result

        with self._records.exclusively():
            found = {
                r.repository: r for r in self._each(self._repositories, task, visit, Canary(0))
            }
        return Outcome([found[name] for name in self._repositories])

    def run(self, publisher: Publisher | None, *, only_failed: bool) -> Outcome:
        records, canary = self._records, Canary(self._fleet.keys.canary)
        with records.exclusively():
            records.enrol(self._repositories)
            wanted = {}
            for name, url in self._repositories.items():
                if earlier := records.read(url):
                    self._commons.take_in(url, earlier)
                failed = earlier and (earlier.outcome == "failed" or earlier.pull_request_error)
                if failed or not only_failed:
                    wanted[name] = url
            ran = sum(
                1 for _ in self._each(wanted, "run", lambda j: self._run(j, publisher), canary)
            )
        return Outcome(records.results(), canary.alarm if ran < len(wanted) else "")

    def _each(
        self, wanted: Mapping[str, str], task: Task, visit: Callable[[Job], Result], canary: Canary
    ) -> Iterator[Result]:
        jobs, waiting, done = self._fleet.keys.jobs, deque(wanted.items()), 0
        running: set[Future[Result]] = set()
        with workers(jobs, self._commons.cancel) as pool:
            while True:
                while waiting and len(running) < canary.room(jobs):
                    job = self._fleet.job(*waiting.popleft(), task, len(self._repositories))
                    running.add(pool.submit(visit, job))
                if not running:
                    return
                self._observer.on_activity(f"{done} of {len(wanted)} done, {len(running)} running")
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for result in (future.result() for future in finished):
                    done += 1
                    canary.take_in(result)
                    self._observer.on_message(
                        f"{done}/{len(wanted)} {result.repository}: {result.outcome}"
                    )
                    yield result

    def _run(self, job: Job, publisher: Publisher | None) -> Result:
        records, commons, url = self._records, self._commons, job.url
        earlier = records.read(url)

        def keep(result: Result) -> Result:
            address = result.pull_request or (earlier.pull_request if earlier else None)
            result = result.replace(
                spent=max(result.spent, commons.spent_in(url)),
                unpriced=result.unpriced or commons.is_unpriced(url),
                pull_request=address,
            )
            records.write(url, result)
            return result

        def show(pulse: Heartbeat) -> None:
            running = Result(repository=job.repository, outcome="running", reason=pulse.line)
            keep(running.replace(metrics=pulse.metrics))
            if pulse.unpriced and self._fleet.keys.usd is not None:
                self._warn_of_unknown_cost()

        show(Heartbeat())
        job = job.replace(learnings=commons.learnings(), funded=not commons.refusal())
        delivery: Delivery = self._execute(job, _Line(url, commons, show))
        result = keep(records.received(url, delivery))
        if not (earlier and earlier.learnings == result.learnings and earlier.summary):
            commons.take_in(url, result)
        commons.hear(url, Heartbeat(spent=result.spent))
        if publisher and delivery.proposal:
            result = keep(self._published(publisher, url, delivery.proposal, result))
        return result

    def _warn_of_unknown_cost(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._observer.on_message(
                "warning: the cost of an agent's call is unknown, so the fleet's `usd` cannot "
                "hold for that agent."
            )

    def _published(
        self, publisher: Publisher, url: str, proposal: Proposal, result: Result
    ) -> Result:
        try:
            pull = publisher.publish(url, proposal, self._commons.cancel)
        except HaltwrightError as error:
            return result.replace(pull_request_error=str(error))
        return result.replace(pull_request=pull.url)
