"""A pytest plugin that records each test's outcome, whatever flags the command has.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest
from haltwright_records import FOCUS, SEED, Session, shuffle_key

# The tests must not pass this plugin on to a pytest that they start themselves.
_plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
if _others := [name for name in _plugins if name and name != __name__]:
    os.environ["PYTEST_PLUGINS"] = ",".join(_others)

_IS_SUITE = not Session.is_open()
_FAILURES_SHOWN_WITH_SOURCE = 10
_COMPLETE_EXIT_CODES = (0, 1, 5)  # all passed, some failed, none found
# Options that would leave some tests out of the run.
_WHOLE_RUN = {"maxfail": 0, "lf": False, "stepwise": False, "continue_on_collection_errors": True}


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    if _IS_SUITE and type(error).__name__ == "ConftestImportFailure":
        # Pytest gives up before its session starts. That is a failing suite, not a broken command.
        path = str(getattr(error, "path", ""))
        session = Session("pytest", pytest.__version__)
        session.write_case(os.path.relpath(path), "uncollected", path, message=str(error))
        session.finish()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    root = str(getattr(config, "rootpath", os.getcwd()))
    if _IS_SUITE or hasattr(config, "workerinput"):
        vars(config.option).update(_WHOLE_RUN)
        config.pluginmanager.register(Shuffler())
        config.pluginmanager.register(TracebackStyle(config.option))
        config.pluginmanager.register(FocusFilter(root))
    if _IS_SUITE:
        config.pluginmanager.register(Reporter(root))


class Shuffler:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        # Before other plugins, so that an order which the project declares still holds.
        if SEED:
            items.sort(key=lambda item: shuffle_key(*item.nodeid.split("::")))
        yield


class FocusFilter:
    """Runs only the tests in focus, and stops when a watched one fails."""

    def __init__(self, root: str) -> None:
        self._root = root

    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    if int(pytest.__version__.split(".")[0]) >= 7:  # before that, the hook took other arguments

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            is_module = collection_path.suffix == ".py" and collection_path.stem != "__init__"
            unwanted = FOCUS.files and os.path.realpath(collection_path) not in FOCUS.files
            return True if is_module and unwanted else None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if FOCUS.is_partial:
            tests = [(item.nodeid, _file_of(self._root, item.nodeid), item) for item in items]
            items[:] = FOCUS.select(tests)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and report.nodeid in FOCUS.watched:
            self._session.shouldfail = "stopping, since a test that passed before has failed"


class TracebackStyle:
    """Shows source only for the first failures. Pytest parses a file for each, which is slow."""

    def __init__(self, option: Any) -> None:
        self._option = option
        self._failures = 0
        if getattr(option, "tbstyle", "") in ("no", "line"):
            option.tbstyle = "short"  # an agent that repairs a failure needs to see it

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failures += report.failed
        if self._failures == _FAILURES_SHOWN_WITH_SOURCE:
            self._option.tbstyle = "native"


class Reporter:
    """Records outcomes. Under xdist it runs in the main process, which gets every report."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._session = Session("pytest", pytest.__version__)
        self._expected = 0
        self._running: dict[tuple[str, object], tuple[str, str]] = {}
        self._reported: set[str] = set()
        self._uncollected: set[str] = set()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and report.nodeid not in self._uncollected:
            self._uncollected.add(report.nodeid)
            outcome = "uncollected" if report.failed else "skipped"
            self._write(report, outcome, 0, _message(report))

    def pytest_collection_finish(self, session: Any) -> None:
        self._expected = len({item.nodeid for item in session.items})

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._expected = len(set(ids))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._session.add_duration(
            _file_of(self._root, report.nodeid), getattr(report, "duration", 0)
        )
        attempt = report.nodeid, getattr(report, "node", None)  # xdist may run it on each worker
        if report.outcome == "rerun":
            self._running.pop(attempt, None)  # only a test's last attempt counts
            return
        if report.when == "teardown" and attempt not in self._running:
            return  # it belongs to the attempt that was just dropped
        outcome, message = _outcome_after(report, *self._running.get(attempt, ("skipped", "")))
        self._running[attempt] = outcome, message
        if report.when not in ("setup", "call"):  # the teardown, or a worker that crashed
            del self._running[attempt]
            self._reported.add(report.nodeid)
            self._write(report, outcome, (report.location[1] or 0) + 1, message)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        problem = ""
        if len(self._reported) < self._expected:
            problem = f"only {len(self._reported)} of {self._expected} tests ran"
        elif exitstatus not in _COMPLETE_EXIT_CODES and not self._uncollected:
            problem = f"pytest stopped with exit code {int(exitstatus)}"
        self._session.finish(problem)

    def _write(self, report: Any, outcome: str, line: int, message: str) -> None:
        path = _file_of(self._root, report.nodeid)
        self._session.write_case(report.nodeid, outcome, path, line, message)


def _outcome_after(report: Any, outcome: str, message: str) -> tuple[str, str]:
    """A test's outcome and message after one more report. It passes only if its body ran."""
    if outcome == "failed":
        return outcome, message
    if report.failed:
        return "failed", _message(report)
    if hasattr(report, "context"):  # a subtest, which can only fail its test
        return outcome, message
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped", ""
    return "passed" if report.when == "call" else outcome, ""


def _file_of(root: str, nodeid: str) -> str:
    return os.path.join(root, nodeid.split("::", maxsplit=1)[0])


def _message(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)
    lines = str(report.longrepr).strip().splitlines() or [""]
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return (errors or lines)[-1]
