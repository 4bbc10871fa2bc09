"""`stop`: ends running campaigns."""

from haltwright.campaign.lifecycle.stop import request_stop
from haltwright.ledger.locations import Locations
from haltwright.system import files
from haltwright.system.repository import Repository


def stop(repository: Repository, name: str | None, *, wait: bool) -> list[str]:
    """Ends the live runs, and returns their names."""
    # Runs are found by their locks, since one that is still measuring its base has no ledger.
    locks = sorted(Locations(repository, "any").lock.parent.glob("*.lock"))
    running = [lock.stem for lock in locks if name in (None, lock.stem) and files.is_locked(lock)]
    for campaign in running:
        request_stop(Locations(repository, campaign), wait=wait)
    return running
