"""Pairs each case of the base with the case that it became. Names may repeat."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changed_files import renamer
from haltwright.judge.test_changes.changes import Fate, fates_of
from haltwright.model.measurement import Case

_BEST_FIRST = ("passed", "failed", "uncollected", "xfailed", "skipped")


def rank(case: Case) -> int:
    return _BEST_FIRST.index(case.outcome)


class Pairing:
    """By id, then by what the test says, and last by its name without its parameters."""

    def __init__(self, change: Change, old: Iterable[Case], new: Iterable[Case]) -> None:
        self._change = change
        self.pairs: list[tuple[Case, Case]] = []
        self.lost, self.added = sorted(old, key=rank), sorted(new, key=rank)
        self._match(lambda case: case.id)
        if self.lost:
            moved = renamer(change.moves.files | fates_of(change).renames | self._test_modules)
            self._match(lambda case: moved(case.id))
            self._follow_heirs()
            # Parameters that hold the time or a random value give a test a new id on every run.
            self._match(lambda case: moved(case.id.partition("[")[0]))

    def fate(self, case: Case) -> Fate | None:
        return fates_of(self._change).of_case(case)

    @functools.cached_property
    def _test_modules(self) -> dict[str, str]:
        """JUnit and Go write a moved file's place with other separators than its path has."""
        stems = (map(_dotted, pair) for pair in self._change.moves.files.items())
        return {old: new for old, new in stems if "." in old}

    def _match(self, key: Callable[[Case], Hashable]) -> None:
        waiting = defaultdict(list)
        for case in reversed(self.added):
            waiting[key(case)].append(case)
        lost = []
        for case in self.lost:
            if twins := waiting[key(case)]:
                self.pairs.append((case, twins.pop()))
            else:
                lost.append(case)
        self.lost = lost
        self.added = sorted((case for cases in waiting.values() for case in cases), key=rank)

    def _follow_heirs(self) -> None:
        locate = fates_of(self._change).heir_of
        free, every = defaultdict(list), defaultdict(list)
        for case in self.added:
            free[locate(case)].append(case)
        for case in [*self.added, *(now for _, now in self.pairs)]:
            every[locate(case)].append(case)
        lost = []
        for case in self.lost:
            fate = self.fate(case)
            heirs = fate.heirs if fate else ()
            if choices := [each for heir in heirs for each in free[heir]]:
                # A failing test that was split has passed only when all of its parts do.
                now = min(choices, key=lambda each: (each.outcome != case.outcome, rank(each)))
                free[locate(now)].remove(now)
                self.pairs.append((case, now))
            elif (
                fate and self._was_merged(fate) and (shared := [c for h in heirs for c in every[h]])
            ):
                self.pairs.append((case, max(shared, key=rank)))
            else:
                lost.append(case)
        self.lost = lost
        self.added = sorted((case for cases in free.values() for case in cases), key=rank)

    def _was_merged(self, fate: Fate) -> bool:
        """Whether the test's own text accounts for there being fewer cases."""
        fates = fates_of(self._change).all.values()
        had = sum(each.old.rows for each in fates if not {*each.heirs}.isdisjoint(fate.heirs))
        return sum(heir.rows for heir in fate.heirs) < had


def _dotted(path: str) -> str:
    return path.rpartition(".")[0].replace("/", ".")
