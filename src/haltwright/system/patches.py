"""Patches for people to read, many to one git process."""

import itertools
import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.system.repository import Repository
from haltwright.system.text import to_text

_PATCH = ("diff-tree", "-r", "-p", "-M", "--no-ext-diff")


@dataclass(frozen=True)
class FilePatch:
    path: str
    old_path: str
    status: str  # git's letter; a rename's has its similarity, as in R100
    text: str

    def lines(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.text.partition("\n@@")[2].split("\n"))


def patches(repository: Repository, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """The patch of each (base, head); with no base, from the head's parent.

    A pair is left out if one of its commits stayed in another clone.
    """
    names = "".join(f"{commit}\n" for commit in set(itertools.chain(*pairs)) - {""}).encode()
    listing = repository.git("cat-file", "--batch-check", stdin=names).splitlines()
    missing = {line.split()[0] for line in listing if line.endswith(" missing")}
    wanted = [pair for pair in dict.fromkeys(pairs) if missing.isdisjoint(pair)]
    mark = uuid.uuid4().hex
    request = "".join(f"{head} {base}".strip() + "\n" for base, head in wanted).encode()
    output = repository.git.raw(*_PATCH, "--stdin", "--always", f"--format=%n{mark}", stdin=request)
    texts = to_text(output).split(mark)[1:]
    return {pair: text.strip("\n") for pair, text in zip(wanted, texts, strict=True)}


def file_patches(repository: Repository, base: str, head: str) -> list[FilePatch]:
    fields = iter(repository.git.fields("diff-tree", "-r", "-M", "-z", "--name-status", base, head))
    chunks = re.split(r"(?m)^(?=diff --git )", repository.diff(base, head))[1:]
    # A file that became a link has two patches under one header.
    texts = ("".join(same) for _, same in itertools.groupby(chunks, lambda c: c.partition("\n")[0]))
    found = []
    for status in fields:
        old = repository.relative(next(fields))
        new = repository.relative(next(fields)) if status[0] == "R" else old
        found.append(FilePatch(new, old, status, next(texts, "")))
    return found


def commits_by_path(repository: Repository, base: str, head: str) -> dict[str, set[str]]:
    """The commits on the branch's own line that touched each path."""
    options = ("--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only", "-z")
    touched, commit = defaultdict(set), ""
    for field in repository.git.fields("log", *options, "--format=/%H", f"{base}..{head}"):
        if (name := field.removeprefix("\n")).startswith("/"):  # which no path does
            commit = name[1:]
        else:
            touched[repository.relative(name)].add(commit)
    return touched
