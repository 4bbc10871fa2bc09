"""Lists the definitions, parameters and files that were removed or renamed over some commits."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.source.definitions import Definition

_MOST_COMMITS = 500
_MOST_CACHED = 10_000


@dataclass(frozen=True)
class Name:
    """The name of a definition or, if `function` is set, of one of that function's parameters."""

    word: str
    path: str
    owner: str = ""  # the class that holds a definition
    function: str = ""

    @classmethod
    def of(cls, definition: Definition) -> "Name":
        owner = definition.name.rpartition(".")[0].rpartition(".")[2]
        return cls(definition.short_name, definition.path, owner)


@dataclass(frozen=True)
class Vanished:
    """Each old name and path, with what it last became; None if it was removed."""

    names: dict[Name, Name | None]
    files: dict[str, str | None]

    def then(self, later: "Vanished") -> "Vanished":
        """The combined effect of this change and a later one."""
        names = {old: later.names.get(new, new) if new else None for old, new in self.names.items()}
        files = {old: later.files.get(new, new) if new else None for old, new in self.files.items()}
        return Vanished(names | later.names, files | later.files)


_cache: dict[tuple[str, str, str], Vanished] = {}  # by project folder and two commits


def vanished(change: Change) -> Vanished:
    moves = change.moves
    names: dict[Name, Name | None] = {}
    for old in moves.before:
        if old.is_local:
            continue
        new = moves.pairs.get(old)
        if not new or Name.of(old) != Name.of(new):
            names[Name.of(old)] = Name.of(new) if new else None
        if new and old.is_function and new.is_function:
            names.update(_lost_parameters(old, new))
    deleted = [path for path, file in change.files.items() if file.new is None]
    return Vanished(names, {path: moves.files.get(path) for path in deleted})


def _lost_parameters(old: Definition, new: Definition) -> Iterator[tuple[Name, Name | None]]:
    before = [parameter.name for parameter in old.parameters]
    after = [parameter.name for parameter in new.parameters]
    for index, word in enumerate(before):
        if word and word not in after:
            is_renamed = len(before) == len(after) and after[index] not in before
            successor = Name(after[index], new.path, function=new.name) if is_renamed else None
            yield Name(word, new.path, function=new.name), successor


def vanished_between(change: Change, origin: str, end: str) -> Vanished:
    """Go commit by commit, so that a name which came and went on the way is found too."""
    repository, commits = change.repository, []
    if origin != end:
        listing = repository.git("rev-list", "--first-parent", "--reverse", end, f"^{origin}")
        commits = listing.split()[-_MOST_COMMITS:] or [end]
    steps = {}
    for base, head in itertools.pairwise([origin, *commits]):
        key = repository.directory, base, head
        steps[key] = _cache.get(key) or vanished(
            Change.between(repository, change.config, base, head)
        )
    if len(_cache) > _MOST_CACHED:  # a fleet's process sees the steps of many campaigns
        _cache.clear()
    _cache.update(steps)
    return functools.reduce(Vanished.then, steps.values(), Vanished({}, {}))
