"""Puts submodules' files into a worktree, from the user's own copies and with no network."""

import hashlib
import os
from pathlib import Path

from haltwright.system.git import Git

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
