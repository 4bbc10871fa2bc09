"""Writes git objects through running git commands, instead of a process for each."""

import os
import tempfile
import time
from collections.abc import Mapping, Sequence

from haltwright.system.git import Git
from haltwright.system.git_session import GitSession

OUR_NAME, OUR_EMAIL = "Haltwright", "haltwright@localhost"


class ObjectWriter:
    """Each method stores an object, and returns its id."""

    def __init__(self, git: Git) -> None:
        hash_object = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        self._blobs = GitSession(git, *hash_object)
        self._commits = GitSession(git, *hash_object, "-t", "commit")
        # Without `--missing`, git would not find a blob that was packed since it started.
        self._trees = GitSession(git, "mktree", "-z", "--batch", "--missing")

    def blob(self, content: bytes) -> str:
        return _hash(self._blobs, content)

    def tree(self, contents: Mapping[str, bytes]) -> str:
        """Store a folder of regular files."""
        lines = [f"100644 blob {self.blob(data)}\t{name}\0" for name, data in contents.items()]
        return self._trees.ask("".join([*lines, "\0"]).encode())

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Store a commit by Haltwright. Git does not check that the parents exist."""
        signature = f"{OUR_NAME} <{OUR_EMAIL}> {int(time.time())} {time.strftime('%z')}"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message]
        return _hash(self._commits, "\n".join(lines).encode())


def _hash(session: GitSession, content: bytes) -> str:
    with tempfile.NamedTemporaryFile(prefix="haltwright-") as file:
        file.write(content)
        file.flush()
        return session.ask(os.fsencode(file.name) + b"\n")
