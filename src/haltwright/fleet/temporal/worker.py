"""A worker: runs each job in a clone of its own, and keeps nothing afterwards."""

import asyncio
import signal
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from temporalio import activity
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import Worker

from haltwright.fleet.job import work
from haltwright.fleet.temporal import connection
from haltwright.fleet.temporal.workflow import ACTIVITY, RepositoryWorkflow
from haltwright.model.fleet import Delivery, Heartbeat, Job
from haltwright.model.observer import Observer
from haltwright.system import files
from haltwright.system.pool import remove_stale_pools
from haltwright.system.process import Cancelled
from haltwright.system.repository import Repository

_LARGEST_PAYLOAD = 1_500_000
_ASKING_SECONDS = 0.1


class _Line:
    """The job's end of its link. Heartbeats carry its word out, and the memo brings the answer."""

    def __init__(self) -> None:
        self.cancel = threading.Event()
        self.pulse = Heartbeat()
        self.question = ("", "")  # a ticket, and an agent
        self.answer = ["", ""]  # a ticket, and any refusal
        self._one_question = threading.Lock()

    def tell(self, pulse: Heartbeat) -> None:
        self.pulse = pulse

    def admit(self, agent: str, ticket: str) -> str:
        with self._one_question:
            self.question = (ticket, agent)
            while self.answer[0] != ticket:
                if self.cancel.wait(_ASKING_SECONDS):
                    raise Cancelled
            return self.answer[1]


class _Activities:
    def __init__(self, client: Client, observer: Observer) -> None:
        self._client = client
        self._observer = observer

    @activity.defn(name=ACTIVITY)
    async def run(self, text: str) -> str:
        job, line = connection.unpacked(Job, text), _Line()
        self._observer.on_message(f"{job.repository}: attempt {activity.info().attempt}")
        working = asyncio.get_running_loop().run_in_executor(None, _work, job, line)
        listening = asyncio.ensure_future(self._listen(line))
        try:
            while not working.done():
                ticket, agent = line.question
                beat = connection.Beat(pulse=line.pulse, ticket=ticket, agent=agent)
                activity.heartbeat(connection.packed(beat))
                await asyncio.wait([working], timeout=connection.BEAT_SECONDS / 2)
        except asyncio.CancelledError:
            # The fleet was interrupted, this worker is ending, or another has taken over.
            line.cancel.set()
            await asyncio.gather(working, return_exceptions=True)
            self._observer.on_message(f"{job.repository}: let go")
            raise
        finally:
            line.cancel.set()  # a job that nobody beats for would keep its thread for ever
            listening.cancel()
        delivery = working.result()
        self._observer.on_message(f"{job.repository}: {delivery.result.outcome}")
        whole = connection.packed(delivery)
        return whole if len(whole) < _LARGEST_PAYLOAD else connection.packed(_trimmed(delivery))

    async def _listen(self, line: _Line) -> None:
        handle = self._client.get_workflow_handle(activity.info().workflow_id or "")
        while True:
            await asyncio.sleep(connection.BEAT_SECONDS / 2)
            if line.question[0] != line.answer[0]:
                with suppress(RPCError):
                    line.answer = await (await handle.describe()).memo_value("answer", line.answer)


def _trimmed(delivery: Delivery) -> Delivery:
    """What is left out is in the ledger."""
    summary = delivery.result.summary and delivery.result.summary.replace(set_aside=())
    return delivery.replace(certificate="", result=delivery.result.replace(summary=summary))


def _work(job: Job, line: _Line) -> Delivery:
    with _scratch() as home:
        return work(job, line, home / "clone")


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder that is locked while its job lives, so that a killed worker's can be told."""
    jobs = files.cache_home() / "jobs"
    with ExitStack() as held:
        with files.locked(jobs / "lock"):
            for old in jobs.glob("job-*"):
                if not files.is_locked(old / "lock"):
                    _discard(old)
            home = Path(tempfile.mkdtemp(prefix="job-", dir=jobs)).resolve()
            held.enter_context(files.locked(home / "lock"))
        held.callback(_discard, home)
        yield home


def _discard(home: Path) -> None:
    for git_dir in home.glob("clone/*/.git"):
        remove_stale_pools(Repository(git_dir.parent, git_dir))
    files.remove(home)


def serve(address: str, jobs: int, observer: Observer) -> None:
    """Take jobs until a signal comes. Those under way then go to other workers."""
    asyncio.run(_serve(address, jobs, observer))


async def _serve(address: str, jobs: int, observer: Observer) -> None:
    client, stop = await connection.connect(address), asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(jobs))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            loop.add_signal_handler(number, stop.set)
    beat = timedelta(seconds=connection.BEAT_SECONDS)
    async with Worker(
        client,
        task_queue=connection.task_queue(),
        workflows=[RepositoryWorkflow],
        activities=[_Activities(client, observer).run],
        max_concurrent_activities=jobs,
        max_heartbeat_throttle_interval=beat,
        default_heartbeat_throttle_interval=beat,
    ):
        observer.on_message(
            f"taking up to {jobs} at a time from `{connection.task_queue()}` at {address}"
        )
        await stop.wait()
