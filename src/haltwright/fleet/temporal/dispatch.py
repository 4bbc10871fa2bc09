"""The fleet's side: starts a repository's workflow, and relays between its job and the link."""

import asyncio
import hashlib
import json
import os
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from haltwright.api.config_tables import with_settings
from haltwright.fleet.addresses import repository_key
from haltwright.fleet.job import INTERRUPTED, bare_delivery
from haltwright.fleet.shared_state import Executor, Link
from haltwright.fleet.temporal import connection
from haltwright.fleet.temporal.workflow import RepositoryWorkflow
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Heartbeat, Job
from haltwright.model.observer import Observer
from haltwright.system.process import Cancelled

T = TypeVar("T")
Handle = WorkflowHandle[RepositoryWorkflow, str]

_TAKEOVER_VARIABLE = "HALTWRIGHT_TAKEOVER_SECONDS"
_CANCEL_SECONDS = 30


@contextmanager
def dispatcher(address: str, jobs: int, observer: Observer) -> Iterator[Executor]:
    takeover = os.environ.get(_TAKEOVER_VARIABLE) or "30"
    if not takeover.isdecimal() or int(takeover) < 2:
        raise HaltwrightError(f"{_TAKEOVER_VARIABLE} must be a whole number, and at least 2")
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(jobs))  # each may wait out a rate limit
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def run_on_worker(job: Job, link: Link) -> Delivery:
        return wait_for(_dispatch(client, job, link, int(takeover)))

    try:
        client = wait_for(connection.connect(address))
        queue = connection.task_queue()
        observer.on_message(f"jobs wait on `{queue}` for `haltwright fleet worker`")
        yield run_on_worker
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _dispatch(client: Client, job: Job, link: Link, takeover: int) -> Delivery:
    handle: Handle = client.get_workflow_handle(_workflow_id(job), result_type=str)
    following = asyncio.ensure_future(_follow(client, handle, job, link, takeover))
    while not link.cancel.is_set() and not following.done():
        await asyncio.wait([following], timeout=connection.HEARTBEAT_SECONDS)
    try:
        if following.done():
            return following.result()
    except (WorkflowFailureError, RPCError) as error:
        return bare_delivery(job, "failed", f"its workflow failed: {error.__cause__ or error}")
    following.cancel()
    with suppress(RPCError, WorkflowFailureError, TimeoutError):
        async with asyncio.timeout(_CANCEL_SECONDS):
            await handle.cancel()
            await handle.result()  # by then its processes are gone
    return bare_delivery(job, "stopped", INTERRUPTED)


def _workflow_id(job: Job) -> str:
    """Returns the same id in each run, so that a fleet that was killed finds its jobs again."""
    given = with_settings(job.config, job.settings)
    campaign = json.dumps([given.get("name"), given.get("plan"), job.recipe])
    return (
        f"{repository_key(job.url)}-{job.task}-{hashlib.sha256(campaign.encode()).hexdigest()[:8]}"
    )


async def _follow(client: Client, handle: Handle, job: Job, link: Link, takeover: int) -> Delivery:
    link.send_heartbeat(Heartbeat(line="waiting for a worker"))
    await connection.with_retries(
        lambda: client.start_workflow(
            RepositoryWorkflow.run,
            args=[connection.encode(job), takeover],
            id=handle.id,
            task_queue=connection.task_queue(),
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )
    )
    relay = asyncio.ensure_future(_relay(client, handle, link))
    try:
        return connection.decode(Delivery, await connection.with_retries(handle.result))
    finally:
        relay.cancel()


async def _relay(client: Client, handle: Handle, link: Link) -> None:
    """Passes on each new heartbeat, and answers its ticket."""
    last = connection.ActivityHeartbeat()
    # Heartbeats go on while a ticket waits, since one of them may free the money that it needs.
    async with asyncio.TaskGroup() as answers:
        while True:
            await asyncio.sleep(connection.HEARTBEAT_SECONDS)
            with suppress(RPCError):  # the next round tries again
                beat = await _latest_heartbeat(client, handle)
                if beat and beat != last:
                    link.send_heartbeat(beat.pulse)
                    if beat.ticket not in ("", last.ticket):
                        answers.create_task(_answer(handle, link, beat))
                    last = beat


async def _answer(handle: Handle, link: Link, beat: connection.ActivityHeartbeat) -> None:
    refusal = await asyncio.to_thread(_admit, link, beat)
    while refusal is not None:
        with suppress(RPCError):
            await handle.signal(RepositoryWorkflow.answer, args=[beat.ticket, refusal])
            return
        await asyncio.sleep(connection.HEARTBEAT_SECONDS)


async def _latest_heartbeat(client: Client, handle: Handle) -> connection.ActivityHeartbeat | None:
    for activity in (await handle.describe()).raw_description.pending_activities:
        for text in await client.data_converter.decode(activity.heartbeat_details.payloads):
            beat = connection.decode(connection.ActivityHeartbeat, text)
            if activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED:
                # Its worker is gone, and so are its calls.
                return connection.ActivityHeartbeat(pulse=beat.pulse.replace(calls={}))
            return beat
    return None


def _admit(link: Link, beat: connection.ActivityHeartbeat) -> str | None:
    """Returns None if the fleet is cancelled, since that exception would end the event loop."""
    try:
        return link.admit(beat.agent, beat.ticket)
    except Cancelled:
        return None
