"""Finds the written test behind a case that a runner reported, whatever form its ids take."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from haltwright.model.measurement import Case
from haltwright.source.languages import language_of
from haltwright.source.testcode.facts import Test

_PLACEHOLDER = re.compile(r"%[a-z#]|\$[\w.]+")
_TITLED = ("javascript", "typescript", "tsx")


class Locator:
    def __init__(self, tests: Iterable[Test]) -> None:
        self._by_word: dict[str, list[Test]] = defaultdict(list)
        self._titled: list[tuple[re.Pattern[str], Test]] = []
        for test in tests:
            language = language_of(test.path)
            if language and language.name in _TITLED:
                pieces = map(re.escape, _PLACEHOLDER.split(test.names[-1]))
                self._titled.append((re.compile(rf"(^|\W){'.*'.join(pieces)}($| > )"), test))
            else:
                self._by_word[test.names[-1]].append(test)
        self.test_of = functools.cache(self._test_of)

    def _test_of(self, case: Case) -> Test | None:
        words = re.findall(r"\w+", case.id.partition("[")[0])
        found = [test for word in words[::-1] for test in self._by_word.get(word, ())]
        found += [test for title, test in self._titled if title.search(case.id)]
        if language_of(case.path):
            found = [test for test in found if test.path == case.path]

        def fit(test: Test) -> tuple[int, bool, int]:
            stem = posixpath.basename(test.path).partition(".")[0]
            around = sum(1 if name in case.id else -1 for name in test.names[:-1])
            return around, stem in words, len(_PLACEHOLDER.sub("", test.names[-1]))

        return max(found, key=fit, default=None)
