"""Traces failing tests to the edits that break them, by running only those tests.

Each run applies half of the edits, and so halves the possible causes of every test at once.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from haltwright.checks.meter import Meter
from haltwright.judge.checks.check_failed import CHECK_FAILED
from haltwright.judge.checks.test_failed import failure
from haltwright.judge.rules import Breach
from haltwright.model.measurement import WHOLE_SUITE, Case, Focus, Measurement
from haltwright.model.verdict import Objection, Verdict
from haltwright.source.imports import import_graph

# Of the tests with the same possible causes, this many are traced, or this share of the suite.
_FEWEST_TRACED, _SHARE_TRACED = 8, 0.05
_TESTS_FOR_AN_EDIT = 3


@dataclass(frozen=True)
class FailingTest:
    """A test that passes at the base, and failed in a run of the whole suite."""

    check: str
    case: Case
    objection: Objection = field(compare=False)
    output: str = field(compare=False)


def failing_tests(meter: Meter, base: str, candidate: str, verdict: Verdict) -> list[FailingTest]:
    """The tests that a verdict objects to, less those that prove nothing when they run alone."""
    objections = {objection.id: objection for objection in verdict.findings}
    unreliable = meter.history.flaky | meter.history.dependent
    found = []
    for name in verdict.after:
        whole = objections.get(CHECK_FAILED.objection(Breach("", subject=name)).id)
        if whole and name not in unreliable:
            case = Case(id=WHOLE_SUITE, outcome="passed")
            found.append(FailingTest(name, case, whole, meter.log(candidate, name)))
        for case in meter.require(base, name).cases:
            objection = objections.get(failure(case).id)
            if objection and case.outcome == "passed" and case.id not in unreliable:
                found.append(FailingTest(name, case, objection, objection.message))
    return found


class Tracer:
    """Edits are known by their index in `paths`, and `apply` commits some of them."""

    def __init__(
        self, meter: Meter, base: str, paths: Sequence[str], apply: Callable[[set[int]], str]
    ) -> None:
        self._meter, self._base, self._paths, self._apply = meter, base, paths, apply
        self._imported = functools.cache(self._edits_imported_by)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        for edit, path in enumerate(paths):
            self._by_name[PurePosixPath(path).stem].add(edit)

    def suspects(
        self, tests: Sequence[FailingTest], edits: Collection[int]
    ) -> dict[int, list[FailingTest]]:
        """The edits that seem to break these tests, each with the tests that point at it."""
        everything = frozenset(edits)
        likeliest = self._sample({test: self._likeliest(test, everything) for test in tests})
        cause = self._search(likeliest)
        misled = [test for test in likeliest if test not in cause and likeliest[test] != everything]
        cause |= self._search(self._sample(dict.fromkeys(misled, everything)))
        suspects = defaultdict(list)
        for test, edit in cause.items():
            suspects[edit].append(test)
        return dict(suspects)

    def confirm(self, suspects: Mapping[int, Sequence[FailingTest]]) -> dict[int, FailingTest]:
        """The suspects with a test that fails whenever they are applied, and only then.

        Each is tried both with and without every other suspect's edit.
        """
        cause = {
            test: edit for edit, tests in suspects.items() for test in tests[:_TESTS_FOR_AN_EDIT]
        }
        for bit in range(max(1, (len(suspects) - 1).bit_length())):
            for side in (0, 1):
                applied = {edit for rank, edit in enumerate(suspects) if rank >> bit & 1 == side}
                passed = self._run(applied, cause)
                cause = {
                    test: edit
                    for test, edit in cause.items()
                    if passed.get(test) is (edit not in applied)
                }
        return {edit: test for test, edit in reversed(cause.items())}

    def _search(self, causes: Mapping[FailingTest, frozenset[int]]) -> dict[FailingTest, int]:
        """Narrow each test's possible causes to one, and see that the test fails with it."""
        left = dict(causes)
        for bit in range(len(self._paths).bit_length()):
            possible: set[int] = set().union(*(edits for edits in left.values() if len(edits) > 1))
            applied = {edit for edit in possible if edit >> bit & 1}
            split = [test for test, edits in left.items() if edits & applied and edits - applied]
            passed = self._run(applied, split)
            for test in split:
                left[test] = left[test] - applied if passed.get(test) else left[test] & applied
        cause = {test: min(edits) for test, edits in left.items()}
        passed = self._run(set(cause.values()), cause)
        return {test: edit for test, edit in cause.items() if passed.get(test) is False}

    def _run(self, edits: set[int], tests: Collection[FailingTest]) -> dict[FailingTest, bool]:
        """Whether each test passes with these edits. A run that gives no result tells nothing."""
        passed: dict[FailingTest, bool] = {}
        commit = self._apply(edits) if tests else ""
        for name in sorted({test.check for test in tests}):
            own = [test for test in tests if test.check == name]
            cases = [test.case for test in own]
            is_whole = any(case.id == WHOLE_SUITE for case in cases)
            run = self._meter.run(commit, name, focus=None if is_whole else Focus.on(cases))
            if isinstance(run, Measurement):
                passing = run.passing
                passed |= {test: test.case.id in passing for test in own}
        return passed

    def _likeliest(self, test: FailingTest, edits: frozenset[int]) -> frozenset[int]:
        """The edits to the files that a failure names, or else to those that its test imports."""
        words = set(re.findall(r"\w+", test.output))
        words |= {word.removeprefix("test_").removesuffix("_test") for word in words}
        named = edits & {edit for word in words for edit in self._by_name.get(word, ())}
        return named or edits & self._imported(test.case.path) or edits

    def _edits_imported_by(self, test_file: str) -> set[int]:
        graph = import_graph(self._meter.repository.tree(self._base))
        reached: set[str] = set()
        frontier = {test_file}
        while frontier:
            reached |= frontier
            frontier = graph.imported(frontier) - reached
        return {edit for edit, path in enumerate(self._paths) if path in reached}

    def _sample(
        self, causes: Mapping[FailingTest, frozenset[int]]
    ) -> dict[FailingTest, frozenset[int]]:
        """One edit may break every test, and each run would then be the whole suite again."""
        seen: Counter[frozenset[int]] = Counter()
        most = max(_FEWEST_TRACED, _SHARE_TRACED * self._suite_size(causes))
        sample = {}
        for test, edits in causes.items():
            seen[edits] += 1
            if seen[edits] <= most:
                sample[test] = edits
        return sample

    def _suite_size(self, tests: Iterable[FailingTest]) -> int:
        checks = {test.check for test in tests}
        return sum(self._meter.require(self._base, name).passed for name in checks)
