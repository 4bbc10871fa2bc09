"""A lock that threads and processes hold in turn."""

import threading
from pathlib import Path
from typing import IO

from haltwright.system import files
from haltwright.system.process import Cancelled

_CANCEL_CHECK_SECONDS = 0.2


class Turn:
    """Use it in a `with` statement. Setting `cancel` ends a wait for another process."""

    def __init__(self, path: Path, cancel: threading.Event) -> None:
        self._path = path
        self._cancel = cancel
        self._mutex = threading.Lock()
        self._file: IO[bytes]

    def __enter__(self) -> None:
        self._mutex.acquire()
        try:
            # Whoever waits holds this lock, so a process that has just had its turn goes behind.
            with self._wait_for(self._path.with_suffix(".next")):
                self._file = self._wait_for(self._path)
        except BaseException:
            self._mutex.release()
            raise

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._mutex.release()

    def _wait_for(self, path: Path) -> IO[bytes]:
        while not (file := files.try_lock(path, _CANCEL_CHECK_SECONDS)):
            if self._cancel.is_set():
                raise Cancelled
        return file
