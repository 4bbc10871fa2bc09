"""Reaching the server, and what goes over it."""

import asyncio
import base64
import os
import zlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Pulse
from haltwright.model.record import Record

T = TypeVar("T")
R = TypeVar("R", bound=Record)

BEAT_SECONDS = 0.5
_PASSING = (
    *(RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED),
    *(RPCStatusCode.UNKNOWN, RPCStatusCode.INTERNAL, RPCStatusCode.RESOURCE_EXHAUSTED),
)


class Beat(Record):
    """A heartbeat. While it has a ticket, the job is waiting for leave to call that agent."""

    pulse: Pulse = Pulse()
    ticket: str = ""
    agent: str = ""


def task_queue() -> str:
    return os.environ.get("TEMPORAL_TASK_QUEUE") or "haltwright"


async def connect(address: str) -> Client:
    """The namespace, TLS and API key come from Temporal's own variables and profiles."""
    try:
        options = ClientConfig.load_client_connect_config()
        options["target_host"] = address
        client = await Client.connect(**options)
        await client.count_workflows("WorkflowId = 'haltwright'")  # tries the namespace and key
    except (RuntimeError, ValueError, OSError, RPCError) as error:
        raise HaltwrightError(f"cannot use Temporal at {address}: {error}") from None
    return client


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """A server that is away will come back, and will have forgotten nothing."""
    while True:
        try:
            return await call()
        except RPCError as error:
            if error.status not in _PASSING:
                raise
        await asyncio.sleep(1)


def packed(record: Record) -> str:
    """Compressed, since a payload may hold only 2 MB."""
    return base64.b64encode(zlib.compress(record.model_dump_json().encode())).decode()


def unpacked(kind: type[R], text: str) -> R:
    return kind.model_validate_json(zlib.decompress(base64.b64decode(text)))
