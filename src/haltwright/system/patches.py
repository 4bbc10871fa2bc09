"""Patches for people to read, made with few git processes."""

import itertools
import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.system.repository import PATCH_COMMAND, Repository
from haltwright.system.text import to_text


@dataclass(frozen=True)
class FilePatch:
    path: str
    old_path: str
    status: str  # git's letter; a rename's has its similarity, as in R100
    text: str

    def lines(self, sign: str) -> int:
        """Count the lines that were added (`+`) or removed (`-`)."""
        return sum(line.startswith(sign) for line in self.text.partition("\n@@")[2].split("\n"))


def patches(repository: Repository, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Return the patch of each (base, head). An empty base means the head's parent.

    A pair is left out if one of its commits is not in this clone.
    """
    names = "".join(f"{commit}\n" for commit in set(itertools.chain(*pairs)) - {""}).encode()
    listing = repository.git("cat-file", "--batch-check", stdin=names).splitlines()
    missing = {line.split()[0] for line in listing if line.endswith(" missing")}
    wanted = [pair for pair in dict.fromkeys(pairs) if missing.isdisjoint(pair)]
    separator = uuid.uuid4().hex
    request = "".join(f"{head} {base}".strip() + "\n" for base, head in wanted).encode()
    options = ("--stdin", "--always", f"--format=%n{separator}")
    texts = to_text(repository.git.raw(*PATCH_COMMAND, *options, stdin=request)).split(separator)[
        1:
    ]
    return {pair: text.strip("\n") for pair, text in zip(wanted, texts, strict=True)}


def file_patches(repository: Repository, base: str, head: str) -> list[FilePatch]:
    fields = iter(repository.git.fields("diff-tree", "-r", "-M", "-z", "--name-status", base, head))
    chunks = split_by_file(repository.diff(base, head))
    # A file that became a link has two patches under one header.
    by_header = itertools.groupby(chunks, lambda chunk: chunk.partition("\n")[0])
    texts = ("".join(group) for _, group in by_header)
    found = []
    for status in fields:
        old = repository.relative(next(fields))
        new = repository.relative(next(fields)) if status[0] == "R" else old
        found.append(FilePatch(new, old, status, next(texts, "")))
    return found


def commits_by_path(repository: Repository, base: str, head: str) -> dict[str, set[str]]:
    """Map each path to the first-parent commits that touched it."""
    options = ("--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only", "-z")
    touched, commit = defaultdict(set), ""
    for field in repository.git.fields("log", *options, "--format=/%H", f"{base}..{head}"):
        name = field.removeprefix("\n")
        if name.startswith("/"):  # no path starts with a slash
            commit = name[1:]
        else:
            touched[repository.relative(name)].add(commit)
    return touched


def split_by_file(diff: str) -> list[str]:
    return list(filter(None, re.split(r"(?m)^(?=diff --git )", diff)))
