"""`fleet worker`: runs each job in a temporary clone."""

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

from haltwright.fleet.job import run_job
from haltwright.fleet.temporal import connection
from haltwright.fleet.temporal.workflow import ACTIVITY, RepositoryWorkflow
from haltwright.model.fleet import Delivery, Heartbeat, Job
from haltwright.model.observer import Observer
from haltwright.system import files
from haltwright.system.pool import remove_stale_pools
from haltwright.system.process import Cancelled
from haltwright.system.repository import Repository

_LARGEST_PAYLOAD = 1_500_000
_POLL_SECONDS = 0.1


class _WorkerLink:
    """The job's end of its link. Questions go out in heartbeats, and answers come in the memo."""

    def __init__(self) -> None:
        self.cancel = threading.Event()
        self.heartbeat = Heartbeat()
        self.question = ("", "")  # a ticket, and an agent
        self.answer = ["", ""]  # a ticket, and any refusal
        self._one_question = threading.Lock()

    def send_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.heartbeat = heartbeat

    def admit(self, agent: str, ticket: str) -> str:
        with self._one_question:
            self.question = (ticket, agent)
            while self.answer[0] != ticket:
                if self.cancel.wait(_POLL_SECONDS):
                    raise Cancelled
            return self.answer[1]


class _Activities:
    def __init__(self, client: Client, observer: Observer) -> None:
        self._client = client
        self._observer = observer

    @activity.defn(name=ACTIVITY)
    async def run(self, text: str) -> str:
        job, link = connection.decode(Job, text), _WorkerLink()
        self._observer.on_message(f"{job.repository}: attempt {activity.info().attempt}")
        working = asyncio.get_running_loop().run_in_executor(
            None, _run_in_temporary_clone, job, link
        )
        polling = asyncio.ensure_future(self._poll_answers(link))
        try:
            while not working.done():
                ticket, agent = link.question
                beat = connection.ActivityHeartbeat(
                    pulse=link.heartbeat, ticket=ticket, agent=agent
                )
                activity.heartbeat(connection.encode(beat))
                await asyncio.wait([working], timeout=connection.HEARTBEAT_SECONDS / 2)
        except asyncio.CancelledError:
            # The fleet was interrupted, this worker is ending, or another has taken over.
            link.cancel.set()
            await asyncio.gather(working, return_exceptions=True)
            self._observer.on_message(f"{job.repository}: let go")
            raise
        finally:
            link.cancel.set()  # otherwise an abandoned job would keep its thread forever
            polling.cancel()
        delivery = working.result()
        self._observer.on_message(f"{job.repository}: {delivery.result.outcome}")
        whole = connection.encode(delivery)
        return (
            whole
            if len(whole) < _LARGEST_PAYLOAD
            else connection.encode(_without_large_parts(delivery))
        )

    async def _poll_answers(self, link: _WorkerLink) -> None:
        handle = self._client.get_workflow_handle(activity.info().workflow_id or "")
        while True:
            await asyncio.sleep(connection.HEARTBEAT_SECONDS / 2)
            if link.question[0] != link.answer[0]:
                with suppress(RPCError):
                    link.answer = await (await handle.describe()).memo_value("answer", link.answer)


def _without_large_parts(delivery: Delivery) -> Delivery:
    """Leaves out the certificate and the fixes set aside, which are in the ledger too."""
    summary = delivery.result.summary.replace(set_aside=()) if delivery.result.summary else None
    return delivery.replace(certificate="", result=delivery.result.replace(summary=summary))


def _run_in_temporary_clone(job: Job, link: _WorkerLink) -> Delivery:
    with _job_folder() as home:
        return run_job(job, link, home / "clone")


@contextmanager
def _job_folder() -> Iterator[Path]:
    """Makes a folder that is locked while its job runs, and removes those of killed workers."""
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
    """Takes jobs until a signal comes. Those under way then go to other workers."""
    asyncio.run(_serve(address, jobs, observer))


async def _serve(address: str, jobs: int, observer: Observer) -> None:
    client, stop = await connection.connect(address), asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(jobs))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            loop.add_signal_handler(number, stop.set)
    queue, beat = connection.task_queue(), timedelta(seconds=connection.HEARTBEAT_SECONDS)
    async with Worker(
        client,
        task_queue=queue,
        workflows=[RepositoryWorkflow],
        activities=[_Activities(client, observer).run],
        max_concurrent_activities=jobs,
        max_heartbeat_throttle_interval=beat,
        default_heartbeat_throttle_interval=beat,
    ):
        observer.on_message(f"taking up to {jobs} at a time from `{queue}` at {address}")
        await stop.wait()
