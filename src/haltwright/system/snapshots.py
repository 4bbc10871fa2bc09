"""Snapshots of files and settings outside a worktree, to detect an agent's changes to them."""

import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from haltwright.system.repository import Repository

Snapshot = dict[str, str]  # by path, a value that changes when the file does
Settings = dict[tuple[str, str], list[str]]  # by file and key

# Settings that name a program: those that our own git commands would run, and the rest.
RUN_BY_US = re.compile(
    r"filter\..*\.(clean|smudge|process)|merge\..*\.driver|diff\..*\.(textconv|command)"
    r"|core\.(sshcommand|askpass|gitproxy)|credential\.(.*\.)?helper|remote\..*\.(upload|receive)pack"
)
_RUN_BY_THE_USER = re.compile(
    r"core\.(hookspath|fsmonitor|editor|pager)|(alias|pager|hook|includeif)\..*|include\.path"
    r"|diff\.external|gpg\.(.*\.)?program|sequence\.editor"
)


def changed(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def global_git_settings(repository: Repository) -> Settings:
    """Read the global and system settings that make git run a program."""
    fields = repository.git.fields("config", "--list", "--show-scope", "--show-origin", "-z")
    found: Settings = {}
    for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        key, _, value = setting.partition("\n")
        if scope in ("global", "system") and (
            RUN_BY_US.fullmatch(key) or _RUN_BY_THE_USER.fullmatch(key)
        ):
            file = str(repository.top / origin.removeprefix("file:"))
            found.setdefault((file, key), []).append(value)
    return found


def packages(folders: Iterable[Path]) -> Snapshot:
    """Snapshot the packages in these folders, without the caches that running them adds."""
    entries = (entry for folder in folders for entry in _entries(folder))
    return _stamps(entry for entry in entries if not entry.name.startswith((".", "__pycache__")))


class Checkout:
    """Detects changes to the user's uncommitted files. Scans are slow, so each is reused."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._baseline: Snapshot | None = None
        self._mutex = threading.Lock()

    def open(self) -> None:
        """Take the first snapshot, unless there is one."""
        with self._mutex:
            if self._baseline is None:
                self._baseline = self._scan()

    def changes(self) -> list[str]:
        """List the paths that changed since the last snapshot, whichever thread took it."""
        with self._mutex:
            before, self._baseline = self._baseline or {}, self._scan()
            return changed(before, self._baseline)

    def _scan(self) -> Snapshot:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        listing = self._repository.git.fields("status", *options, "--ignore-submodules")
        return _stamps(self._repository.top / line[3:] for line in listing)


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _stamps(paths: Iterable[Path]) -> Snapshot:
    stamps = {}
    for path in paths:
        try:
            stat = os.lstat(path)
            stamps[str(path)] = "folder" if path.is_dir() else f"{stat.st_size} {stat.st_mtime_ns}"
        except OSError:
            stamps[str(path)] = "gone"
    return stamps
