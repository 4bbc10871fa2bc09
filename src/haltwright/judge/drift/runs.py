"""Runs a command of the `[drift]` table on a tree."""

import functools
from dataclasses import replace

from haltwright.checks.meter import Meter
from haltwright.system.process import Finished
from haltwright.system.tree import Tree

PURPOSE = "checks"  # their worktrees are already set up
_SECONDS = 600


def output(meter: Meter, tree: Tree, command: str) -> Finished:
    """The worktree's own path is taken out, since it differs from run to run."""
    with meter.workspace.checkout(tree.commit, PURPOSE) as worktree:
        finished = meter.workspace.shell(worktree, command, timeout=_SECONDS)
    return replace(finished, stdout=finished.stdout.replace(str(worktree.project), "."))


remembered_output = functools.lru_cache(maxsize=16)(output)
