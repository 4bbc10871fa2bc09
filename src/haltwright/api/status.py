"""`status`. Folding a long ledger takes most of a second, so the result is kept until it moves."""

from contextlib import suppress
from pathlib import Path

from haltwright.ledger.locations import Places, campaigns
from haltwright.model.summary import Status
from haltwright.system import files
from haltwright.system.repository import Repository


def status(repository: Repository, name: str | None) -> list[Status]:
    return [_status_of(places) for places in campaigns(repository, name)]


def _status_of(places: Places) -> Status:
    live = files.is_locked(places.lock)
    tip, version = places.repository.resolve(places.ledger), Path(__file__).stat().st_mtime_ns
    key = f"{tip} {live} {version} {places.folder!a}\n"
    kept = places.repository.store / "cache" / f"{places.name}.status"
    with suppress(OSError, ValueError):
        if (text := kept.read_text("utf-8")).startswith(key):
            return Status.model_validate_json(text.removeprefix(key))
    found = _folded(places, live=live)
    with suppress(OSError, ValueError):  # the repository may be read-only, or a name not UTF-8
        files.publish(kept, key + found.model_dump_json())
    return found


def _folded(places: Places, *, live: bool) -> Status:
    from haltwright.ledger.ledger import Ledger
    from haltwright.ledger.state import State
    from haltwright.ledger.summary import jobs, summarise

    state = State(Ledger(places).read())
    return Status(**dict(summarise(places, state, live=live)), jobs=jobs(state) if live else ())
