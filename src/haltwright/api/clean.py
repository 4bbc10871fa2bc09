"""`clean`: removes caches, unused worktrees and, on request, a campaign."""

from collections.abc import Iterator

from haltwright.api.open_campaign import read_campaign
from haltwright.ledger.locations import Places
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.calls import Trespassed
from haltwright.model.events.phases import PhaseKept
from haltwright.system import files
from haltwright.system.pool import sweep
from haltwright.system.repository import Repository


def clean(repository: Repository) -> int:
    """Removes cached results and the worktrees that no run is using, and counts the worktrees."""
    files.remove(repository.store / "cache")
    return sweep(repository)


def drop(repository: Repository, name: str | None) -> tuple[str, str | None]:
    """Forgets a campaign. Returns its name, and where its branch went if that held any work."""
    ledger, state = read_campaign(repository, name)
    places = ledger.places
    lock = files.try_lock(places.lock)
    if lock is None:
        raise HaltwrightError(f"`{places.name}` is running. End it with `haltwright stop` first.")
    with lock:
        if places.is_checked_out():
            raise HaltwrightError(
                f"{places.branch} is checked out. Switch to another branch first."
            )
        updates = [f"delete {ref}" for ref in repository.refs(f"{places.prefix}/")]
        updates += [f"delete {ref} {tip}" for ref, tip in _merged_tracks(places, state)]
        kept = None
        if tip := repository.resolve(places.branch_ref):
            updates.append(f"delete {places.branch_ref} {tip}")
            if not _is_merged(repository, state, tip):
                kept = _dropped_branch(places, tip)
                updates.append(f"update refs/heads/{kept} {tip}")
        for commit in _displaced_commits(places, state):
            if commit != tip and not _is_merged(repository, state, commit):
                updates.append(f"update refs/heads/{_dropped_branch(places, commit)} {commit}")
                kept = kept or _dropped_branch(places, commit)
        repository.update_refs(updates)
        files.remove(places.folder)
    return places.name, kept


def _dropped_branch(places: Places, commit: str) -> str:
    return f"dropped/{places.name}-{commit[:7]}"


def _is_merged(repository: Repository, state: State, commit: str) -> bool:
    """A detached `HEAD` does not count, since it holds a commit only until the next switch."""
    holders = [state.started.base, *(["HEAD"] if repository.current_branch() else [])]
    return any(repository.is_ancestor(commit, holder) for holder in holders)


def _displaced_commits(places: Places, state: State) -> list[str]:
    """What an earlier release took off the branch as an agent's, though it may be a person's."""
    reports = " ".join(event.message for event in state.all(Trespassed) if event.place == "refs")
    attic = places.repository.refs(places.attic(""))
    return [commit for commit in attic.values() if commit[:12] in reports]


def _merged_tracks(places: Places, state: State) -> Iterator[tuple[str, str]]:
    """The refs and tips of the tracks' branches whose work is all on the campaign's."""
    repository = places.repository
    for track in map(places.of_track, {each.track for each in state.all(PhaseKept)}):
        tip = repository.resolve(track.branch_ref)
        if tip and repository.is_ancestor(tip, places.branch_ref) and not track.is_checked_out():
            yield track.branch_ref, tip
