import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.seeded.case import Stage

MEMORY = "/dev/shm"
MEMORY_NEEDED = 8 * 2**30


def pytest_configure():
    _keep_files_in_memory()
    # Under `nohup` or `&` some signals are ignored, and child processes would inherit that.
    # A handler is not inherited, so the children of the tests start with the default actions.
    signals = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
    for number in signals:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def _keep_files_in_memory():
    """A campaign replaces hundreds of small files, and on some disks each one is a wait."""
    with suppress(OSError):
        memory = os.statvfs(MEMORY)
        if memory.f_bavail * memory.f_frsize > MEMORY_NEEDED and not memory.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)


@pytest.fixture
def tmp_path(request, tmp_path):
    if request.node.get_closest_marker("on_disk"):
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder).resolve()
    else:
        yield tmp_path


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))
