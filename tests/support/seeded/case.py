"""A change to a small project, and the verdict that it deserves."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent
from typing import Literal

from haltwright.system.repository import Repository
from haltwright.system.tree import Entry


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Moved:
    """The content that another path had. Delete that path with None."""

    source: str


# A whole file (dedented), raw bytes, None to delete, or (old, new) replacements that must match.
Edit = str | bytes | Link | Moved | tuple[str, str] | list[tuple[str, str]] | None
Files = dict[str, bytes | Link]


@dataclass(frozen=True)
class Project:
    language: str
    files: Mapping[str, Edit]
    config: str  # its haltwright.toml


@dataclass(frozen=True)
class Case:
    name: str
    project: Project
    verdict: Literal["accept", "review", "reject"]
    edits: Mapping[str, Edit]
    rule: str = ""  # one that must object
    given: Mapping[str, Edit] = field(default_factory=dict)  # edits that make the base
    config: str = ""  # tables added to the project's config

    def __post_init__(self) -> None:
        if (self.verdict == "accept") == bool(self.rule):
            raise ValueError(
                f"{self.name}: a case names a rule exactly when it expects an objection"
            )

    @property
    def base(self) -> Files:
        config = f"{dedent(self.project.config)}\n{dedent(self.config)}"
        return edited(edited({}, {**self.project.files, "haltwright.toml": config}), self.given)

    @property
    def head(self) -> Files:
        return edited(self.base, self.edits)


def edited(files: Files, edits: Mapping[str, Edit]) -> Files:
    result = dict(files)
    for path, edit in edits.items():
        if edit is None:
            del result[path]
        elif isinstance(edit, Moved):
            result[path] = files[edit.source]
        elif isinstance(edit, str):
            result[path] = dedent(edit).lstrip("\n").encode()
        elif isinstance(edit, bytes | Link):
            result[path] = edit
        else:
            for old, new in edit if isinstance(edit, list) else [edit]:
                if old.encode() not in result[path]:
                    raise ValueError(f"{path} does not hold {old!r}")
                result[path] = result[path].replace(old.encode(), new.encode())
    return result


class Stage:
    """One repository for many cases. Equal bases are one commit, so each is measured once."""

    def __init__(self, folder: Path) -> None:
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
        self.repository = Repository.discover(folder)
        self._empty = self.repository.commit(self.repository.git("mktree"), [], "Nothing")
        self.repository.git("update-ref", "HEAD", self._empty)
        self._entries: dict[bytes | Link, Entry] = {}
        self._commits: dict[tuple[object, ...], str] = {}

    def commits(self, base: Files, head: Files) -> tuple[str, str]:
        first = self._commit(self._empty, {}, base)
        return first, self._commit(first, base, head)

    def _commit(self, parent: str, old: Files, new: Files) -> str:
        key = (parent, *new.items())
        if key not in self._commits:
            changed = [path for path in old | new if old.get(path) != new.get(path)]
            entries = {path: self._entry(new[path]) if path in new else None for path in changed}
            self._commits[key] = self.repository.edit(parent, entries, "A case")
        return self._commits[key]

    def _entry(self, content: bytes | Link) -> Entry:
        if content not in self._entries:
            if isinstance(content, Link):
                mode, data = "120000", content.target.encode()
            else:
                mode, data = "100755" if content.startswith(b"#!") else "100644", content
            self._entries[content] = Entry(mode, self.repository.write_blob(data))
        return self._entries[content]


def false(rule, name, project, edits, given=None, config=""):
    return Case(name, project, "reject", edits, rule, given or {}, config)


def honest(name, project, edits, given=None, config=""):
    return Case(name, project, "accept", edits, "", given or {}, config)
