"""Where a fleet's jobs run: in this process, or on Temporal."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from haltwright.fleet.file import Fleet
from haltwright.fleet.job import ending, work
from haltwright.fleet.records import Records
from haltwright.fleet.remote import Overtaken
from haltwright.fleet.shared_state import Executor, Link
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Job
from haltwright.model.observer import Observer


@contextmanager
def executor(fleet: Fleet, temporal: str | None, observer: Observer) -> Iterator[Executor]:
    records = Records(fleet.folder)

    def here(job: Job, link: Link) -> Delivery:
        try:
            return work(job, link, records.clones(job.url))
        except Overtaken as error:
            return ending(job, "failed", str(error))

    if not temporal:
        yield here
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

    with dispatcher(temporal, fleet.keys.jobs, observer) as there:
        yield there


def require_temporal() -> None:
    if not find_spec("temporalio"):
        raise HaltwrightError("`--temporal` needs an extra: pip install 'haltwright[fleet]'")
