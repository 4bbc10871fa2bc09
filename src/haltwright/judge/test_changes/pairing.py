"""Pairs each case that ran at the base with the case that it became. Ids may repeat."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changes import changed_tests
from haltwright.judge.test_changes.doctests import doctest_place, moved_place
from haltwright.judge.test_changes.identity import TestChange
from haltwright.model.measurement import Case
from haltwright.source.moves import renamer

_BEST_FIRST = ("passed", "failed", "uncollected", "xfailed", "skipped")


def rank(case: Case) -> int:
    return _BEST_FIRST.index(case.outcome)


class Pairing:
    """Pairs by id, then by the written test's identity, and last by id without parameters."""

    def __init__(self, change: Change, old: Iterable[Case], new: Iterable[Case]) -> None:
        self._change = change
        self.pairs: list[tuple[Case, Case]] = []
        self.lost, self.added = sorted(old, key=rank), sorted(new, key=rank)
        self._match(lambda case: case.id)
        if self.lost:
            self._match_moved_doctests()
            files = change.moves.files
            # JUnit writes a file's place with dots.
            dotted = {
                _dotted(old): _dotted(new) for old, new in files.items() if "." in _dotted(old)
            }
            rename = renamer(
                files | changed_tests(change).renames | _renamed_classes(change) | dotted
            )
            self._match(lambda case: rename(case.id))
            self._match_successors()
            # Parameters that hold the time or a random value give a test a new id on every run.
            self._match(lambda case: rename(case.id.partition("[")[0]))

    def _match(self, key: Callable[[Case], str]) -> None:
        unpaired = defaultdict(list)
        for case in reversed(self.added):
            unpaired[key(case)].append(case)
        lost = []
        for case in self.lost:
            if candidates := unpaired[key(case)]:
                self.pairs.append((case, candidates.pop()))
            else:
                lost.append(case)
        self.lost = lost
        self.added = sorted((case for cases in unpaired.values() for case in cases), key=rank)

    def _match_moved_doctests(self) -> None:
        unpaired = {doctest_place(self._change.head, case): case for case in self.added}
        for old in list(self.lost):
            if (place := moved_place(self._change, old)) and (new := unpaired.pop(place, None)):
                self.pairs.append((old, new))
                self.lost.remove(old)
                self.added.remove(new)

    def _match_successors(self) -> None:
        tests = changed_tests(self._change)
        unpaired, all_cases = defaultdict(list), defaultdict(list)
        for case in self.added:
            unpaired[tests.of_head_case(case)].append(case)
        for case in [*self.added, *(new for _, new in self.pairs)]:
            all_cases[tests.of_head_case(case)].append(case)
        lost = []
        for old in self.lost:
            test = tests.of_base_case(old)
            successors = test.successors if test else ()
            free = [case for successor in successors for case in unpaired[successor]]
            shared = [case for successor in successors for case in all_cases[successor]]
            if free:
                # A failing test that was split has passed only when all of its parts do.
                new = min(free, key=lambda case: (case.outcome != old.outcome, rank(case)))
                unpaired[tests.of_head_case(new)].remove(new)
                self.pairs.append((old, new))
            elif test and shared and self._was_merged(test):
                self.pairs.append((old, max(shared, key=rank)))
            else:
                lost.append(old)
        self.lost = lost
        self.added = sorted((case for cases in unpaired.values() for case in cases), key=rank)

    def _was_merged(self, test: TestChange) -> bool:
        """Whether the test's own text accounts for there being fewer cases."""
        successors = set(test.successors)
        merged = (
            other for other in changed_tests(self._change) if successors & {*other.successors}
        )
        return sum(new.rows for new in test.successors) < sum(other.old.rows for other in merged)


def _renamed_classes(change: Change) -> dict[str, str]:
    """The new names of test classes, whose tests may be inherited or generated, and so unread."""
    classes = (
        old for old in change.moves.before if old.kind == "type" and not change.is_product(old)
    )
    names = {old.short_name for old in classes} & change.moves.names.keys()
    return {name: change.moves.names[name] for name in names}


def _dotted(path: str) -> str:
    return path.rpartition(".")[0].replace("/", ".")
