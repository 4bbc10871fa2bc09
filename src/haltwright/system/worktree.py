"""One reusable checkout, outside the user's, with a git repository of its own."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from haltwright.system import files
from haltwright.system.git import Git, GitError
from haltwright.system.ignored_files import ignored_files
from haltwright.system.private_repository import PrivateRepository
from haltwright.system.repository import Repository

_MAX_PATHSPECS = 100
_SNAPSHOT_VALID_SECONDS = 10  # after longer, something else may have touched the files
_COARSEST_MTIME_SECONDS = 2  # some file systems round modification times to this
_MTIME_LAG_SECONDS = 0.05  # the kernel stamps files from a coarse clock
_SUBMODULE_MODE = "160000 "


class _LastSnapshot(NamedTuple):
    """The state in which a worktree was left, which saves the next reset two full scans."""

    tree: str
    untracked: list[str]  # pathspecs that cover everything else in it
    has_new_files: bool  # ignored or not, apart from those that it was told to leave out
    taken_at: float


class Worktree:
    def __init__(self, repository: Repository, home: Path, slot: int) -> None:
        self.repository = repository
        self.slot = slot
        self.home = home
        # It has the checkout's name, which some projects import themselves by.
        self.top = home / "tree" / repository.top.name
        self.project = self.top / repository.directory
        self.scratch = home / "scratch"
        self.commit = ""
        self.kept: set[str] = set()  # untracked paths that survive a reset, from the top
        self.prepared_for: object = None  # what `setup` last saw here
        self.private = PrivateRepository(repository, home / "git")
        self._last_snapshot: _LastSnapshot | None = None

    def reset(self, commit: str) -> None:
        """Make the files those of `commit`, whatever was done here before."""
        try:
            self._checkout(commit)
        except (GitError, OSError):
            # Something wrecked the worktree. A second failure is git's own, and is reported.
            self.remove()
            self._checkout(commit)
        self.commit = commit
        files.empty_folder(self.scratch)

    def snapshot(self, parent: str, without: Iterable[str] = (), *, last: bool = True) -> str:
        """Commit the files as a child of `parent`. Return the current commit if none changed.

        `last` says that nothing more will run here before the next reset.
        """
        if not (self.top.is_dir() and (self.home / "index").exists()):
            return self.commit  # someone deleted the worktree, which is no change to keep
        left_out = {*without, *map(self._relative, self.kept)}
        self._git("add", "--update")
        untracked = self.untracked()
        new = {path for path in untracked if self._relative(path) not in left_out}
        self.repository.stage_new(self._git, self._pathspecs(new), left_out)
        tree = self._git("write-tree")
        state = _LastSnapshot(tree, self._pathspecs(untracked), bool(new), time.time())
        self._last_snapshot = state if last else None
        if tree == self.repository.tree_id(self.commit):
            return self.commit
        return self.repository.commit(tree, [parent], "A candidate")

    def untracked(self) -> set[str]:
        """List untracked files and folders, ignored or not, relative to the top."""
        return set(self._git.fields("ls-files", "-z", "--others", "--directory"))

    def ignored(self) -> list[str]:
        """List the ignored files made since the reset, relative to the project's folder."""
        last = self._last_snapshot
        if not self.project.is_dir() or (last and not last.has_new_files):
            return []
        return ignored_files(self._git, self.repository.directory, self.kept)

    def changed_files(self) -> tuple[list[str], list[str]]:
        """List the tracked files changed since the reset, and the new ones that git would add."""
        options = ("-z", "-t", "-m", "-o", "--exclude-standard", "--exclude=__pycache__")
        listing = self._git.fields("ls-files", *options)
        paths = [(line[0] == "?", self.repository.relative(line[2:])) for line in listing]
        return [path for new, path in paths if not new], [path for new, path in paths if new]

    def remove(self) -> None:
        files.remove(self.home)
        self.kept, self.prepared_for = set(), None

    @property
    def _git(self) -> Git:
        """Git on these files, with the user's repository and an index of our own.

        The private repository is not used, so nothing in it can hide a change or run a program.
        """
        return _git_on(self.top, self.repository.git_dir, self.home / "index")

    def _relative(self, path: str) -> str:
        """Turn a file or folder, as git lists it, into a path from the project's folder."""
        return self.repository.relative(path.rstrip("/"))

    def _checkout(self, commit: str) -> None:
        last, self._last_snapshot = self._last_snapshot, None
        self.top.mkdir(parents=True, exist_ok=True)
        files.remove(self.top / ".git")
        (self.top / ".git").write_bytes(b"gitdir: %b\n" % os.fsencode(self.private.git_dir))
        if last and time.time() - last.taken_at < _SNAPSHOT_VALID_SECONDS:
            self._clean(last.untracked)
            if last.tree != self.repository.tree_id(commit):
                self._git("read-tree", "-m", "-u", last.tree, commit)
        else:
            began = time.time()
            self._git("read-tree", "--reset", "-u", commit)
            self._clean_all_but_bytecode(began)
        self.private.reset(commit, self.home / "index")
        _fill_submodules(self._git, self.repository.top, self.home)
        self.project.mkdir(parents=True, exist_ok=True)

    def _clean_all_but_bytecode(self, rewritten_at: float) -> None:
        """Remove untracked files, but keep Python's bytecode, which can halve a suite's time."""
        untracked = self.untracked()
        caches = {path for path in untracked if f"/{path}".endswith("/__pycache__/")}
        for cache in caches:
            _drop_recent_bytecode(self.top / cache, rewritten_at)
        self._clean(self._pathspecs(untracked - caches))

    def _pathspecs(self, untracked: set[str]) -> list[str]:
        named = [f":(literal){path}" for path in untracked - self.kept]
        return named if len(named) <= _MAX_PATHSPECS else ["."]

    def _clean(self, pathspecs: list[str]) -> None:
        if pathspecs:
            escaped = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in self.kept)
            excludes = (f"--exclude=/{path}" for path in escaped)
            self._git("clean", "-ffdxq", *excludes, "--", *pathspecs)


def _git_on(top: Path, git_dir: Path | str, index: Path) -> Git:
    paths = {"GIT_DIR": git_dir, "GIT_WORK_TREE": top, "GIT_INDEX_FILE": index}
    return Git(top, {variable: str(path) for variable, path in paths.items()})


def _drop_recent_bytecode(folder: Path, rewritten_at: float) -> None:
    """Remove bytecode that Python could mistake for that of a source written since this time.

    Python identifies a source by its size and the second in which it was written, so only what
    was compiled in that same second can be mistaken.
    """
    since = (rewritten_at - _MTIME_LAG_SECONDS) // _COARSEST_MTIME_SECONDS * _COARSEST_MTIME_SECONDS
    with suppress(FileNotFoundError):
        if folder.stat().st_mtime >= since:
            for path in folder.iterdir():
                if path.lstat().st_mtime >= since:
                    files.remove(path)


def _fill_submodules(git: Git, checkout: Path, indexes: Path) -> None:
    """Write the submodules' files into `git`'s folder, from their clones in the user's `checkout`.

    They are plain files there, so an edit inside one is never part of a change. A submodule that
    the user has not checked out stays empty.
    """
    if not (git.cwd / ".gitmodules").is_file():
        return
    for record in git.fields("ls-files", "--stage", "-z"):
        details, _, path = record.partition("\t")
        source, target = checkout / path, git.cwd / path
        if not details.startswith(_SUBMODULE_MODE) or not (source / ".git").exists():
            continue
        target.mkdir(parents=True, exist_ok=True)
        index = indexes / hashlib.sha256(os.fsencode(target)).hexdigest()
        inner = _git_on(target, Git(source)("rev-parse", "--absolute-git-dir"), index)
        inner("read-tree", "--reset", "-u", details.split()[1])
        inner("clean", "-fdq")
        _fill_submodules(inner, source, indexes)
