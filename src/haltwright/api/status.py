"""`status`: summarises campaigns. A long ledger is slow to read, so the result is cached."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from haltwright.ledger.locations import Locations, find_campaigns
from haltwright.model.summary import Status
from haltwright.system import files
from haltwright.system.repository import Repository

if TYPE_CHECKING:  # these are slow to import, and a cached status needs none of them
    from haltwright.campaign.campaign import Campaign
    from haltwright.ledger.state import State

_POLL_SECONDS = 0.5


def status(repository: Repository, name: str | None) -> list[Status]:
    return [_status_of(locations) for locations in find_campaigns(repository, name)]


def save_status(locations: Locations, state: "State", *, live: bool) -> Status:
    """Summarise a campaign, and cache the result."""
    from haltwright.ledger.summary import running_jobs, summarise

    summary = summarise(locations, state, live=live)
    found = Status(**dict(summary), jobs=running_jobs(state) if live else ())
    key = _cache_key(locations, state.entries[-1].commit, live)
    with suppress(OSError, ValueError):  # the repository may be read-only, or a name not UTF-8
        files.write_atomic(_cache_file(locations), key + found.model_dump_json())
    return found


@contextmanager
def keep_status_cached(campaign: "Campaign") -> Iterator[None]:
    """Cache a run's status whenever its ledger stands still, as it does while an agent works."""
    finished = threading.Event()

    def watch() -> None:
        seen = saved = None
        while not finished.wait(_POLL_SECONDS):
            with campaign.mutex:
                if (tip := campaign.ledger.tip) == seen and tip != saved:
                    save_status(campaign.locations, campaign.state, live=True)
                    saved = tip
                seen = tip

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _status_of(locations: Locations) -> Status:
    live = files.is_locked(locations.lock)
    key = _cache_key(locations, locations.repository.resolve(locations.ledger), live)
    with suppress(OSError, ValueError):
        if (text := _cache_file(locations).read_text("utf-8")).startswith(key):
            return Status.model_validate_json(text.removeprefix(key))

    from haltwright.ledger.ledger import Ledger
    from haltwright.ledger.state import State

    return save_status(locations, State(Ledger(locations).read()), live=live)


def _cache_file(locations: Locations) -> Path:
    return locations.repository.store / "cache" / f"{locations.name}.status"


def _cache_key(locations: Locations, tip: str | None, live: bool) -> str:
    version = Path(__file__).stat().st_mtime_ns
    return f"{tip} {live} {version} {locations.folder!a}\n"
