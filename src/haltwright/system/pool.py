"""A pool of reusable worktrees, which are slow to make and quick to reset."""

import hashlib
import itertools
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from haltwright.model.errors import HaltwrightError
from haltwright.system import files
from haltwright.system.repository import Repository
from haltwright.system.worktree import Worktree

POOL_PREFIX = "haltwright-pool-"


class Pool:
    """One run's worktrees. Their folder stays locked, so an unlocked pool is known to be stale."""

    def __init__(self, repository: Repository, teardown: Callable[[Worktree], None]) -> None:
        self._repository = repository
        self._teardown = teardown
        self._mutex = threading.Lock()
        self._idle: dict[str, list[Worktree]] = defaultdict(list)
        self._all: list[Worktree] = []
        self._locks = ExitStack()
        remove_stale_pools(repository)
        with files.locked(repository.store / "worktrees.lock"):
            self.folder = Path(tempfile.mkdtemp(prefix=POOL_PREFIX, dir=_pools_folder(repository)))
            self._locks.enter_context(files.locked(self.folder / "lock"))
        # A slot number is unique among one user's runs, and among one repository's.
        self._slot_folders = (self.folder.parents[1] / "slots", repository.store / "slots")

    @contextmanager
    def lease(self, commit: str, purpose: str) -> Iterator[Worktree]:
        """Lend a worktree at `commit` that has only ever been used for this purpose."""
        with self._mutex:
            if not self._idle[purpose]:
                slot = next(filter(self._take_slot, itertools.count()))
                self._all.append(Worktree(self._repository, self.folder / str(slot), slot))
                self._idle[purpose].append(self._all[-1])
            worktree = self._idle[purpose].pop()
        try:
            worktree.reset(commit)
            yield worktree
        finally:
            with self._mutex:
                self._idle[purpose].append(worktree)

    def close(self) -> None:
        try:
            with self._locks:
                for worktree in self._all:
                    self._teardown(worktree)
        finally:
            remove_stale_pools(self._repository)

    def _take_slot(self, slot: int) -> bool:
        """Hold this number until the pool closes, unless a worktree of any process has it."""
        with ExitStack() as locks:
            for folder in self._slot_folders:
                lock = files.try_lock(folder / f"{slot}.lock")
                if lock is None:
                    return False
                locks.enter_context(lock)
            self._locks.enter_context(locks.pop_all())
        return True


def remove_stale_pools(repository: Repository) -> int:
    """Remove the worktrees of runs that have ended or died, and return their number."""
    with files.locked(repository.store / "worktrees.lock"):
        home = _pools_folder(repository)
        removed = 0
        for pool in {*home.glob(f"{POOL_PREFIX}*"), *_unregister_linked_worktrees(repository)}:
            if not files.is_locked(pool / "lock"):
                removed += len(list(pool.glob("*/tree")))
                files.remove(pool)
        with suppress(OSError):  # it is in use
            home.rmdir()
        return removed


def _unregister_linked_worktrees(repository: Repository) -> set[Path]:
    """Make git forget the linked worktrees of an earlier release's dead runs; return their pools.

    `git worktree prune` would also drop the user's worktrees on a disk that is not mounted.
    """
    pools = set()
    for link in repository.git_dir.glob("worktrees/*/gitdir"):
        parents = (link.parent / os.fsdecode(link.read_bytes()).strip()).resolve().parents
        pool = next((folder for folder in parents if folder.name.startswith(POOL_PREFIX)), None)
        if pool and not files.is_locked(pool / "lock"):
            files.remove(link.parent)
            pools.add(pool)
    return pools


def _pools_folder(repository: Repository) -> Path:
    """Make a folder outside the checkout, in the cache if possible: systems may empty /tmp."""
    name = hashlib.sha256(os.fsencode(repository.git_dir)).hexdigest()[:12]
    fallback = Path(tempfile.gettempdir(), f"haltwright-{os.getuid()}")
    for parent in (files.cache_home(), fallback):
        home = (parent / name).resolve()
        if not parent.is_absolute() or home.is_relative_to(repository.top):
            continue
        try:
            home.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if parent.stat().st_uid == os.getuid():
            return home
    raise HaltwrightError("no folder for worktrees is writable. Set XDG_CACHE_HOME to one.")
