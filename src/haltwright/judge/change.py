"""The pair of trees under judgement."""

import functools
from dataclasses import dataclass

from haltwright.model.config import Config
from haltwright.system.repository import Repository
from haltwright.system.tree import FileChange, Tree


@dataclass(frozen=True)
class Change:
    repository: Repository
    config: Config
    base: Tree
    head: Tree

    @classmethod
    def between(cls, repository: Repository, config: Config, base: str, head: str) -> "Change":
        return cls(repository, config, repository.tree(base), repository.tree(head))

    @functools.cached_property
    def files(self) -> dict[str, FileChange]:
        changes = self.repository.changes(self.base.commit, self.head.commit)
        return {change.path: change for change in changes}
