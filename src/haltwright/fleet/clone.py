"""Keeps the fleet's own clone of a repository up to date."""

import threading
from dataclasses import dataclass
from pathlib import Path

from haltwright.api.run_request import RunRequest
from haltwright.fleet.addresses import short_name
from haltwright.fleet.remote import Remote
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.ledger.state import State
from haltwright.model.fleet import Job
from haltwright.system import files
from haltwright.system.git import Git
from haltwright.system.repository import Repository

_SHA1_LENGTH = 40


@dataclass(frozen=True)
class Clone:
    """A clone whose checkout is the latest default branch."""

    remote: Remote
    locations: Locations
    request: RunRequest

    def state(self) -> State | None:
        """Reads the campaign's state, or returns None if none has started here."""
        entries = Ledger(self.locations).read()
        return State(entries) if entries else None


def sync_clone(job: Job, home: Path, cancel: threading.Event) -> Clone:
    folder = home / short_name(job.url)  # some projects import themselves by their folder's name
    folder.mkdir(parents=True, exist_ok=True)
    remote = Remote(job.url, folder, cancel)
    default = remote.default_ref
    hashing = "sha1" if len(remote.refs[default]) == _SHA1_LENGTH else "sha256"
    git = Git(folder)
    git("init", "--quiet", "--template=", f"--object-format={hashing}")
    git("config", "--", "remote.origin.url", job.url)
    git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")

    request = RunRequest(
        Repository.discover(folder),
        job.origin,
        job.recipe,
        job.config,
        job.settings,
        job.team_recipe,
    )
    locations = Locations(request.repository, request.name)
    remote.fetch(default, locations.ledger, locations.branch_ref)
    _check_out(locations.repository, default, remote.refs[default], job)
    _reconcile(locations, remote)
    return Clone(remote, locations, request)


def _check_out(repository: Repository, ref: str, commit: str, job: Job) -> None:
    """Checks out without force, so that git refuses if a person has uncommitted work here."""
    where = ["--detach"] if ref == "HEAD" else ["-B", ref.removeprefix("refs/heads/")]
    tracked = repository.git.fields("ls-files", "-z", "--", *job.files) if job.files else []
    for path in _paths_inside(
        repository, [name for name in job.files if name not in tracked]
    ).values():
        files.remove(path)  # the default branch may have gained it
    repository.git("checkout", "--quiet", *where, commit, "--")
    for name, path in _paths_inside(repository, list(job.files)).items():
        if not path.exists():
            files.write_atomic(path, job.files[name])


def _paths_inside(repository: Repository, names: list[str]) -> dict[str, Path]:
    """Leaves out the names that a symlink leads outside the repository."""
    paths = {name: repository.top / name for name in names}
    return {
        name: path for name, path in paths.items() if path.resolve().is_relative_to(repository.top)
    }


def _reconcile(locations: Locations, remote: Remote) -> None:
    """Takes the remote's ledger and branch, unless the local ledger only adds to the remote's."""
    repository = locations.repository
    ledger, theirs = repository.resolve(locations.ledger), remote.refs.get(locations.ledger)
    ours, branch = repository.resolve(locations.branch_ref), remote.refs.get(locations.branch_ref)
    wanted = {}
    if theirs and not (ledger and repository.is_ancestor(theirs, ledger)):
        wanted = {locations.ledger: theirs, locations.branch_ref: branch}
    elif branch and not any(repository.is_ancestor(branch, tip) for tip in (ledger, ours) if tip):
        # A person's commits, for the campaign to take in; or a stranger's branch, to refuse.
        wanted = {locations.branch_ref: branch}
    if not wanted:
        return
    updates = [f"update {ref} {new}" if new else f"delete {ref}" for ref, new in wanted.items()]
    # The tips that are replaced stay reachable.
    updates += [f"update {locations.local_ref(tip)} {tip}" for tip in (ledger, ours) if tip]
    repository.update_refs(updates)
