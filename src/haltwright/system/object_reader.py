"""Reads git objects through one running `git cat-file`, instead of a process for each."""

import functools
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress

from haltwright.model.errors import HaltwrightError
from haltwright.system.git import Git, GitError

# A request must fit in a pipe, or git and we would each wait for the other to read.
_NAMES_PER_REQUEST = 50
# The process ends by itself, so that no user of a repository has to close it.
_LIFETIME_SECONDS = 5


class ObjectReader:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._mutex = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self.read_one = functools.lru_cache(maxsize=256)(lambda name: self.read([name])[0])

    def read(self, names: Sequence[str]) -> list[bytes]:
        """Return the content of each object, in order."""
        contents = []
        with self._mutex:
            try:
                for start in range(0, len(names), _NAMES_PER_REQUEST):
                    contents += self._request(names[start : start + _NAMES_PER_REQUEST])
            except BaseException:
                self._stop()  # otherwise the next request would get this one's unread output
                raise
        return contents

    def _request(self, names: Sequence[str]) -> list[bytes]:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # if git has exited, the short read below reports it
            process.stdin.write("".join(f"{name}\n" for name in names).encode())
            process.stdin.flush()
        contents = []
        for name in names:
            header = process.stdout.readline()
            if header.endswith(b" missing\n"):
                raise HaltwrightError(f"git has no object {name}. Fetch it, or run `git fsck`.")
            size = int(header.split()[-1]) if header else 0
            content = process.stdout.read(size + 1)
            if len(content) <= size:
                raise GitError(f"git cannot read the object {name}. Run `git fsck`.")
            contents.append(content[:size])
        return contents

    def _start(self) -> subprocess.Popen[bytes]:
        self._process = self._git.start("cat-file", "--batch")
        timer = threading.Timer(_LIFETIME_SECONDS, self._stop)
        timer.daemon = True
        timer.start()
        return self._process

    def _stop(self) -> None:
        with self._mutex:
            process, self._process = self._process, None
            if process:
                with suppress(BrokenPipeError), process:
                    process.kill()
