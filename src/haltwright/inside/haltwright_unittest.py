"""Records each test's outcome under unittest's text runner, which Django's runner also uses."""

from __future__ import annotations

import functools
import sys
import unittest
from collections.abc import Iterator
from time import perf_counter
from typing import Any

from haltwright_records import FOCUS, SEED, Session, shuffle_key

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
}


def attach() -> None:
    """Wrap unittest's runner and loader."""
    runner: Any = unittest.TextTestRunner
    loader: Any = unittest.TestLoader
    run, load = runner.run, loader.loadTestsFromName

    @functools.wraps(run)
    def run_and_record(self: Any, suite: Any) -> Any:
        if Session.is_open():
            return run(self, suite)
        if FOCUS.is_partial and not hasattr(suite, "subsuites"):
            tests = [(test.id(), _file_of(test), test) for test in _tests(suite)]
            suite = unittest.TestSuite(FOCUS.select(tests))
        reporter = Reporter(suite)
        make_result = self._makeResult
        self._makeResult = lambda: reporter.observe(make_result())
        self.failfast = False
        result = run(self, _shuffle(suite) if SEED else suite)
        reporter.finish(result)
        return result

    @functools.wraps(load)
    def load_or_record(self: Any, name: str, module: Any = None) -> Any:
        try:
            return load(self, name, module)
        except Exception as error:
            if Session.is_open():
                raise
            # Unittest survives only an ImportError here; any other hides every other test.
            return self.suiteClass([unittest.loader._FailedTest(name, error)])  # type: ignore[attr-defined]

    runner.run, loader.loadTestsFromName = run_and_record, load_or_record


def _tests(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from _tests(member)
    else:
        yield suite


def _shuffle(suite: Any) -> Any:
    def key(test: Any) -> Any:
        return shuffle_key(type(test).__module__, type(test).__name__, test.id())

    if hasattr(suite, "subsuites"):  # Django's parallel suite hands these to its workers
        suite.subsuites = [_shuffle(part) for part in suite.subsuites]
        return suite
    return unittest.TestSuite(sorted(_tests(suite), key=key))


def _file_of(test: Any) -> str:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


class Reporter:
    def __init__(self, suite: Any) -> None:
        self._session = Session("unittest", sys.version.split()[0])
        self._tests = list(_tests(suite))
        self._outcomes: dict[str, tuple[str, str]] = {}
        self._clock = perf_counter()

    def observe(self, result: Any) -> Any:
        self._result = result
        for name in [*_OUTCOMES, "addSubTest"]:
            setattr(result, name, functools.partial(self._record, name, getattr(result, name)))
        return result

    def _record(self, name: str, original: Any, test: Any, *details: Any) -> Any:
        error = details[-1] if details and isinstance(details[-1], tuple) else None
        outcome = _OUTCOMES.get(name, "failed" if error else "passed")
        # A subtest's result belongs to its test, and one failure outweighs the rest.
        case = getattr(test, "test_case", test)
        test_id = case.id()
        if self._outcomes.get(test_id, ("", ""))[0] != "failed":
            lines = str(error[1]).strip().splitlines() if error else []
            detail = lines[-1 if _is_unloadable(test) else 0] if lines else ""
            self._outcomes[test_id] = outcome, f"{error[0].__name__}: {detail}" if error else ""
        started, self._clock = self._clock, perf_counter()
        self._session.add_duration(_file_of(case), self._clock - started)
        if outcome == "failed" and test_id in FOCUS.watched:
            self._result.stop()
        return original(test, *details)

    def finish(self, result: Any) -> None:
        problem = "the run was stopped early" if result.shouldStop else ""
        for test in self._tests:
            name = test.id()
            outcome, message = self._outcomes.get(name) or self._fixture_outcome(test)
            if _is_unloadable(test):
                self._session.write_case(test._testMethodName, "uncollected", "", message=message)
            else:
                method = getattr(test, getattr(test, "_testMethodName", ""), None)
                line = getattr(getattr(method, "__code__", None), "co_firstlineno", 0)
                self._session.write_case(name, outcome, _file_of(test), line, message)
        for name, (outcome, message) in self._outcomes.items():
            if name.startswith(("tearDownClass (", "tearDownModule (")):
                self._session.write_case(name, outcome, "", message=message)
        self._session.finish(problem)

    def _fixture_outcome(self, test: Any) -> tuple[str, str]:
        """For a test that never ran: the outcome of its class's or its module's set-up."""
        module = type(test).__module__
        fixtures = (f"setUpClass ({module}.{type(test).__qualname__})", f"setUpModule ({module})")
        found = (self._outcomes[name] for name in fixtures if name in self._outcomes)
        return next(found, ("skipped", "it did not run"))


def _is_unloadable(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"
