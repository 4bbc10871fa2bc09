"""`scope`: lists the files that a change to some paths may have to touch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.model.errors import HaltwrightError
from haltwright.source.imports import import_graph
from haltwright.source.imports.cycles import Cycle, cycles
from haltwright.source.imports.scope import scope
from haltwright.system.globs import matches
from haltwright.system.repository import Repository


@dataclass(frozen=True)
class Scope:
    files: list[str]
    cycles: list[Cycle]  # those that pass through one of the files


def find_scope(repository: Repository, paths: Sequence[str]) -> Scope:
    """Takes paths or patterns relative to the current folder, and reads the working tree."""
    tree = repository.tree(repository.snapshot(repository.require("HEAD")))
    roots = [os.path.relpath(os.path.realpath(path or "."), repository.project) for path in paths]
    for given, root in zip(paths, roots, strict=True):
        if not any(matches(path, [root]) for path in tree.files):
            raise HaltwrightError(
                f"`{given}` names no file in {repository.project}, or only files that git ignores"
            )
    files = scope(tree, roots)
    touching = [cycle for cycle in cycles(import_graph(tree)) if not files.isdisjoint(cycle.paths)]
    return Scope(sorted(files), touching)
