"""Reads git objects through one running `git cat-file`, instead of a process for each."""

import functools
from collections.abc import Sequence
from typing import IO

from haltwright.model.errors import HaltwrightError
from haltwright.system.git import Git, GitError
from haltwright.system.git_session import GitSession

# A request must fit in a pipe, or git and we would each wait for the other to read.
_NAMES_PER_REQUEST = 50


class ObjectReader:
    def __init__(self, git: Git) -> None:
        self._session = GitSession(git, "cat-file", "--batch")
        self.read_one = functools.lru_cache(maxsize=256)(lambda name: self.read([name])[0])

    def read(self, names: Sequence[str]) -> list[bytes]:
        """Return the content of each object, in order."""
        contents = []
        for start in range(0, len(names), _NAMES_PER_REQUEST):
            batch = names[start : start + _NAMES_PER_REQUEST]
            with self._session.send("".join(f"{name}\n" for name in batch).encode()) as output:
                contents += [_read_object(output, name) for name in batch]
        return contents


def _read_object(output: IO[bytes], name: str) -> bytes:
    header = output.readline()
    if header.endswith(b" missing\n"):
        raise HaltwrightError(f"git has no object {name}. Fetch it, or run `git fsck`.")
    size = int(header.split()[-1]) if header else 0
    content = output.read(size + 1)
    if len(content) <= size:
        raise GitError(f"git cannot read the object {name}. Run `git fsck`.")
    return content[:size]
