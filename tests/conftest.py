import signal

import pytest

from tests.support.project import Project
from tests.support.seeded.case import Stage


def pytest_configure():
    # Under `nohup` or `&` some signals are ignored, and child processes would inherit that.
    # A handler is not inherited, so the children of the tests start with the default actions.
    signals = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
    for number in signals:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))
