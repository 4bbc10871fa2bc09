"""Sends many requests to one running git command, instead of starting a process for each."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from haltwright.system.git import Git, GitError
from haltwright.system.text import to_text

# The process ends by itself, so that no user of a repository has to close it.
_LIFETIME_SECONDS = 5


class GitSession:
    """A command that reads requests on its standard input. It is started whenever it is needed."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        self._mutex = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes, lines: int = 1) -> str:
        """Return the last of the lines that answer a request. Raise `GitError` if git fails."""
        with self.send(request) as output:
            answer = [output.readline() for _ in range(lines)][-1]
            if not answer.endswith(b"\n"):
                raise GitError(f"`git {self._args[0]}` failed in {self._git.cwd}: {self._errors()}")
            return answer.decode().removesuffix("\n")

    @contextmanager
    def send(self, request: bytes) -> Iterator[IO[bytes]]:
        """Yield the stream from which the caller must read the whole answer."""
        with self._mutex:
            try:
                process = self._process or self._start()
                assert process.stdin and process.stdout
                with suppress(BrokenPipeError):  # if git has exited, the answer is cut short
                    process.stdin.write(request)
                    process.stdin.flush()
                yield process.stdout
                self._errors()  # unread warnings would fill the pipe
            except BaseException:
                self._stop()  # otherwise the next request would get this one's unread output
                raise

    def _errors(self) -> str:
        assert self._process and self._process.stderr
        return to_text(self._process.stderr.read() or b"").strip()

    def _start(self) -> subprocess.Popen[bytes]:
        self._process = self._git.start(*self._args)
        assert self._process.stderr
        os.set_blocking(self._process.stderr.fileno(), False)
        timer = threading.Timer(_LIFETIME_SECONDS, self._stop)
        timer.daemon = True
        timer.start()
        return self._process

    def _stop(self) -> None:
        with self._mutex:
            process, self._process = self._process, None
            if process:
                with suppress(BrokenPipeError), process:
                    process.terminate()  # which lets git remove its locks
