"""The pair of trees under judgement."""

import functools
from dataclasses import dataclass, field

from haltwright.model.config import Config
from haltwright.source.moves import Moves
from haltwright.source.syntax import Source, sources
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

    @functools.cached_property
    def old(self) -> dict[str, Source]:
        """The changed source files, as the base has them."""
        return dict(sources(self.base, (path for path in self.files if path in self.base.files)))

    @functools.cached_property
    def new(self) -> dict[str, Source]:
        return dict(sources(self.head, (path for path in self.files if path in self.head.files)))

    @functools.cached_property
    def moves(self) -> Moves:
        return Moves(self.base, self.head, self.files, self.old, self.new)
