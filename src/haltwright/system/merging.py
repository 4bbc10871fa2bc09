"""Merges two commits without a checkout."""

import os
from dataclasses import dataclass

from haltwright.system.git import GitError
from haltwright.system.repository import Repository


@dataclass(frozen=True)
class Merge:
    tree: str  # where there are conflicts, its files hold the markers
    conflicts: tuple[str, ...]


def merge_trees(repository: Repository, ours: str, theirs: str) -> Merge:
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    result = repository.git.attempt("merge-tree", *options, ours, theirs)
    if result.returncode > 1 or not result.stdout:
        raise GitError(f"cannot merge: {result.stderr.decode(errors='replace').strip()}")
    tree, *paths = filter(None, os.fsdecode(result.stdout).split("\0"))
    return Merge(tree, tuple(map(repository.relative, paths)))
