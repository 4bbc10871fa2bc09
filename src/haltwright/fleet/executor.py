"""Chooses where a fleet's jobs run: in this process, or on Temporal."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from haltwright.fleet.file import Fleet
from haltwright.fleet.job import bare_delivery, run_job
from haltwright.fleet.records import Records
from haltwright.fleet.remote import LeaseLost
from haltwright.fleet.shared_state import Executor, Link
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Job
from haltwright.model.observer import Observer


@contextmanager
def executor(fleet: Fleet, temporal: str | None, observer: Observer) -> Iterator[Executor]:
    records = Records(fleet.folder)

    def run_locally(job: Job, link: Link) -> Delivery:
        try:
            return run_job(job, link, records.clones(job.url))
        except LeaseLost as error:
            return bare_delivery(job, "failed", str(error))

    if not temporal:
        yield run_locally
        return
    if not fleet.keys.push:
        raise HaltwrightError(
            "`push = false` cannot work on Temporal, where the pushed ledger is all that is kept"
        )
    if fleet.holds_secrets:
        raise HaltwrightError(
            "Temporal would store what an agent's `env`, or `notify`, holds. Write `$NAME` there "
            "instead, and set that variable on the workers."
        )
    require_temporal()
    from haltwright.fleet.temporal.dispatch import dispatcher

    with dispatcher(temporal, fleet.keys.jobs, observer) as run_on_worker:
        yield run_on_worker


def require_temporal() -> None:
    if not find_spec("temporalio"):
        raise HaltwrightError("`--temporal` needs an extra: pip install 'haltwright[fleet]'")
