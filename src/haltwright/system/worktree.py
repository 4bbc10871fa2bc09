"""One reusable checkout, outside the user's, with a git repository of its own."""

import hashlib
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from haltwright.system import bytecode, files
from haltwright.system.git import Git, GitError
from haltwright.system.ignored_files import ignored_files
from haltwright.system.private_repository import PrivateRepository
from haltwright.system.repository import Repository

_MOST_NAMED = 100
_TRUSTED_SECONDS = 10  # after longer, something else may have touched the files


class _Left(NamedTuple):
    """How a worktree was left, which spares its next reset two walks over every file."""

    tree: str
    untracked: list[str]  # pathspecs that cover everything else in it
    at: float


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
        self._left: _Left | None = None

    def reset(self, commit: str) -> None:
        """Make the files those of `commit`, whatever was done here before."""
        try:
            self._checkout(commit)
        except (GitError, OSError):
            # Something wrecked the worktree. A second failure is git's own, and is reported.
            self.remove()
            self._checkout(commit)
        self.commit = commit
        files.remove(self.scratch)
        self.scratch.mkdir()

    def snapshot(self, parent: str, without: Iterable[str] = (), *, last: bool = True) -> str:
        """The files as they are now, as a child of `parent`; the same commit if none changed.

        `last` says that nothing more will run here before the next reset.
        """
        if not (self.top.is_dir() and (self.home / "index").exists()):
            return self.commit  # someone deleted the worktree, which is no change to keep
        ours = [self.repository.relative(path.rstrip("/")) for path in self.kept]
        self._git("add", "--update")
        strays = self._pathspecs(self.untracked())
        self.repository.stage_new(self._git, strays, [*without, *ours])
        tree = self._git("write-tree")
        self._left = _Left(tree, strays, time.time()) if last else None
        if tree == self.repository.tree_id(self.commit):
            return self.commit
        return self.repository.commit(tree, [parent], "A candidate")

    def untracked(self) -> set[str]:
        """Untracked files and folders, ignored or not, from the top."""
        return set(self._git.fields("ls-files", "-z", "--others", "--directory"))

    def ignored(self) -> list[str]:
        """The ignored files that were made since the reset, from the project's folder."""
        if not self.project.is_dir():
            return []
        return ignored_files(self._git, self.repository.directory, self.kept)

    def changed_files(self) -> tuple[list[str], list[str]]:
        """The tracked files that changed since the reset, and the new ones that git would add."""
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

        So nothing that was done in the private repository can hide a change, or run a program.
        """
        places = {"GIT_DIR": self.repository.git_dir, "GIT_WORK_TREE": self.top}
        places["GIT_INDEX_FILE"] = self.home / "index"
        return Git(self.top, {name: str(path) for name, path in places.items()})

    def _checkout(self, commit: str) -> None:
        left, self._left = self._left, None
        self.top.mkdir(parents=True, exist_ok=True)
        files.remove(self.top / ".git")
        (self.top / ".git").write_bytes(b"gitdir: %b\n" % os.fsencode(self.private.git_dir))
        if left and time.time() - left.at < _TRUSTED_SECONDS:
            self._clean(left.untracked)
            if left.tree != self.repository.tree_id(commit):
                self._git("read-tree", "-m", "-u", left.tree, commit)
        else:
            began = time.time()
            self._git("read-tree", "--reset", "-u", commit)
            self._clean_all_but_bytecode(began)
        self.private.reset(commit, self.home / "index")
        fill_submodules(self._git, self.repository.top, self.home)
        self.project.mkdir(parents=True, exist_ok=True)

    def _clean_all_but_bytecode(self, rewritten_at: float) -> None:
        untracked = self.untracked()
        caches = {path for path in untracked if f"/{path}".endswith(bytecode.FOLDER)}
        for cache in caches:
            bytecode.drop_doubtful(self.top / cache, rewritten_at)
        self._clean(self._pathspecs(untracked - caches))

    def _pathspecs(self, untracked: set[str]) -> list[str]:
        named = [f":(literal){path}" for path in untracked - self.kept]
        return named if len(named) <= _MOST_NAMED else ["."]

    def _clean(self, pathspecs: list[str]) -> None:
        if pathspecs:
            spared = (f"--exclude=/{_escaped(path)}" for path in self.kept)
            self._git("clean", "-ffdxq", *spared, "--", *pathspecs)


def _escaped(path: str) -> str:
    return "".join(f"\\{char}" if char in "\\*?[ " else char for char in path)


_GITLINK = "160000 "


def fill_submodules(git: Git, checkout: Path, indexes: Path) -> None:
    """`git` works in the tree to fill, and `checkout` is the user's counterpart of that tree.

    They are plain files there, so an edit inside one is never part of a change. One that the user
    has not checked out stays empty, as it is for them.
    """
    if not (git.cwd / ".gitmodules").is_file():
        return
    for record in git.fields("ls-files", "--stage", "-z"):
        details, _, path = record.partition("\t")
        theirs, ours = checkout / path, git.cwd / path
        if not details.startswith(_GITLINK) or not (theirs / ".git").exists():
            continue
        ours.mkdir(parents=True, exist_ok=True)
        places = {
            "GIT_DIR": Git(theirs)("rev-parse", "--absolute-git-dir"),
            "GIT_WORK_TREE": str(ours),
            "GIT_INDEX_FILE": str(indexes / hashlib.sha256(os.fsencode(ours)).hexdigest()),
        }
        inner = Git(ours, places)
        inner("read-tree", "--reset", "-u", details.split()[1])
        inner("clean", "-fdq")
        fill_submodules(inner, theirs, indexes)
