"""The symbols, parameters and files that went away over a run of commits."""

import functools
import itertools
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.system.repository import Repository

_MOST_COMMITS = 500
_MOST_REMEMBERED = 10_000


@dataclass(frozen=True)
class Name:
    """A symbol, or with `function` one of that function's parameters."""

    word: str
    path: str
    owner: str = ""  # the class that holds a symbol
    function: str = ""


@dataclass(frozen=True)
class Vanished:
    """Each thing that was once there, with what it last became; None if it was removed."""

    names: dict[Name, Name | None]
    files: dict[str, str | None]

    def then(self, later: "Vanished") -> "Vanished":
        names = {old: new and later.names.get(new, new) for old, new in self.names.items()}
        files = {old: new and later.files.get(new, new) for old, new in self.files.items()}
        return Vanished(names | later.names, files | later.files)


NOTHING = Vanished({}, {})
_steps: dict[tuple[str, str, str], Vanished] = {}


def vanished(change: Change) -> Vanished:
    moves = change.moves
    names: dict[Name, Name | None] = {}
    for old in moves.before:
        if old.is_local:
            continue
        new = moves.pairs.get(old)
        was = Name(old.short_name, old.path, _owner(old.name))
        now = Name(new.short_name, new.path, _owner(new.name)) if new else None
        if was != now:
            names[was] = now
        if new and old.is_function and new.is_function:
            before, after = ([each.name for each in it.parameters] for it in (old, new))
            for word, successor in itertools.zip_longest(before, after):
                if word and word not in after:
                    is_renamed = len(before) == len(after) and successor not in before
                    heir = Name(successor, new.path, function=new.name) if is_renamed else None
                    names[Name(word, new.path, function=new.name)] = heir
    gone = [path for path, entry in change.files.items() if entry.new is None]
    return Vanished(names, {path: moves.files.get(path) for path in gone})


def vanished_between(change: Change, origin: str, end: str) -> Vanished:
    """Commit by commit, so that a name which came and went on the way is known too."""
    repository = change.repository
    chain = [origin, *_commits(repository, origin, end)[-_MOST_COMMITS:]]
    steps = [(repository.directory, *pair) for pair in itertools.pairwise(chain)]
    found = {
        step: _steps.get(step) or vanished(Change.between(repository, change.config, *step[1:]))
        for step in steps
    }
    if len(_steps) > _MOST_REMEMBERED:  # a fleet's process sees the steps of many campaigns
        _steps.clear()
    _steps.update(found)
    return functools.reduce(Vanished.then, found.values(), NOTHING)


def _commits(repository: Repository, origin: str, end: str) -> list[str]:
    if origin == end:
        return []
    listing = repository.git("rev-list", "--first-parent", "--reverse", end, f"^{origin}")
    return listing.split() or [end]


def _owner(name: str) -> str:
    return name.rpartition(".")[0].rpartition(".")[2]
