"""The pair of trees under judgement."""

import functools
from dataclasses import dataclass, field

from haltwright.model.config import Config
from haltwright.system.repository import Repository
from haltwright.system.tree import FileChange, Tree


@dataclass(frozen=True)
class Permit:
    """What one step has declared, on top of the campaign's `[scope]`."""

    files: tuple[str, ...] | None = None  # the only paths that it may touch, as patterns
    dependencies: tuple[str, ...] = ()  # the packages that it may add


@dataclass(frozen=True)
class Change:
    repository: Repository
    config: Config
    base: Tree
    head: Tree
    permit: Permit = field(default_factory=Permit)

    @classmethod
    def between(
        cls,
        repository: Repository,
        config: Config,
        base: str,
        head: str,
        permit: Permit | None = None,
    ) -> "Change":
        trees = repository.tree(base), repository.tree(head)
        return cls(repository, config, *trees, permit or Permit())

    @functools.cached_property
    def files(self) -> dict[str, FileChange]:
        changes = self.repository.changes(self.base.commit, self.head.commit)
        return {change.path: change for change in changes}
