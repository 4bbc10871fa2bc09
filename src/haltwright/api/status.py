"""`status`: summarises campaigns. A long ledger is slow to read, so the result is cached."""

from contextlib import suppress
from pathlib import Path

from haltwright.ledger.locations import Locations, find_campaigns
from haltwright.model.summary import Status
from haltwright.system import files
from haltwright.system.repository import Repository


def status(repository: Repository, name: str | None) -> list[Status]:
    return [_status_of(locations) for locations in find_campaigns(repository, name)]


def _status_of(locations: Locations) -> Status:
    live = files.is_locked(locations.lock)
    tip, version = locations.repository.resolve(locations.ledger), Path(__file__).stat().st_mtime_ns
    key = f"{tip} {live} {version} {locations.folder!a}\n"
    cache = locations.repository.store / "cache" / f"{locations.name}.status"
    with suppress(OSError, ValueError):
        if (text := cache.read_text("utf-8")).startswith(key):
            return Status.model_validate_json(text.removeprefix(key))
    found = _read_status(locations, live=live)
    with suppress(OSError, ValueError):  # the repository may be read-only, or a name not UTF-8
        files.write_atomic(cache, key + found.model_dump_json())
    return found


def _read_status(locations: Locations, *, live: bool) -> Status:
    from haltwright.ledger.ledger import Ledger  # slow to import, and a cached status needs none
    from haltwright.ledger.state import State
    from haltwright.ledger.summary import running_jobs, summarise

    state = State(Ledger(locations).read())
    return Status(
        **dict(summarise(locations, state, live=live)), jobs=running_jobs(state) if live else ()
    )
