"""The git repository that agents, fixers and checks find in their worktree.

It borrows the user's objects and holds copies of their refs, so history reads as usual and no git
command in it changes the user's repository. Haltwright writes it and never reads it.

The files are written directly, as gitrepository-layout(5) describes them: this is done at every
reset, and `git clone --shared` copies the objects of a shallow clone instead of borrowing them.
"""

import os
import shutil
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from haltwright.system import files
from haltwright.system.repository import Repository

_COPIED_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
_COPIED_FILES = ("shallow", "info/exclude", "info/attributes")
_COPIED_SETTINGS = (
    *("user.*", "author.*", "committer.*"),
    *("filter.*", "diff.*", "merge.*", "lfs.url", "core.abbrev"),
    *("core.autocrlf", "core.eol", "core.excludesfile", "core.attributesfile"),
    *("core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode"),
    *("extensions.objectformat", "extensions.partialclone"),
    # Builds read a remote's address, and a partial clone fetches its missing objects from there.
    *("remote.*.url", "remote.*.fetch", "remote.*.promisor", "remote.*.partialclonefilter"),
)
_OWN_SETTINGS = (
    ("core.bare", "false"),
    ("commit.gpgsign", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
)
_NO_PUSH_URL = "/dev/null/haltwright-allows-no-push"
# Holds the submodules that `setup` cloned, whose files outlive a reset and point here.
_SUBMODULES = "modules"
# Each folder, after its parent, with the names in it that a reset leaves.
_FOLDERS = {
    "": ("objects", "refs", "info", "hooks", _SUBMODULES),
    "objects": ("info",),
    "refs": ("heads", "tags"),
    **dict.fromkeys(("objects/info", "refs/heads", "refs/tags", "info", "hooks"), ()),
}


class PrivateRepository:
    def __init__(self, origin: Repository, git_dir: Path) -> None:
        self.git_dir = git_dir
        self._origin = origin
        self._config = _config(origin)

    def reset(self, commit: str, index: Path) -> None:
        """Discard all that was done in it, and detach its `HEAD` at `commit`."""
        for folder, kept in _FOLDERS.items():
            files.empty_folder(self.git_dir / folder, kept)
        self._write("HEAD", f"{commit}\n")
        self._write("config", self._config)
        self._write("objects/info/alternates", f"{self._origin.git_dir / 'objects'}\n")
        self._copy_refs()
        for name in _COPIED_FILES:
            with suppress(FileNotFoundError):
                shutil.copyfile(self._origin.git_dir / name, self.git_dir / name)
        shutil.copy2(index, self.git_dir / "index")

    def _copy_refs(self) -> None:
        listing = self._origin.git(
            "for-each-ref", "--format=%(objectname) %(refname) %(symref)", *_COPIED_REFS
        )
        packed = []
        for line in listing.split("\n") if listing else ():
            object_id, name, target = line.split(" ")
            if target:
                (self.git_dir / name).parent.mkdir(parents=True, exist_ok=True)
                self._write(name, f"ref: {target}\n")
            else:
                packed.append(f"{object_id} {name}\n")
        self._write("packed-refs", "".join(packed))

    def _write(self, name: str, text: str) -> None:
        (self.git_dir / name).write_bytes(os.fsencode(text))


def _config(origin: Repository) -> str:
    """Build a config file from those of the user's settings that a checkout needs."""
    settings = list(_OWN_SETTINGS)
    # From every file, since an `includeIf` in a global one may apply to their folder alone.
    for record in origin.git.fields("config", "--list", "-z"):
        key, has_value, value = record.partition("\n")
        if any(fnmatchcase(key, pattern) for pattern in _COPIED_SETTINGS):
            settings.append((key, value if has_value else "true"))
        if fnmatchcase(key, "remote.*.url"):
            settings.append((f"{key.removesuffix('.url')}.pushurl", _NO_PUSH_URL))
    has_extensions = any(key.startswith("extensions.") for key, _ in settings)
    settings.append(("core.repositoryformatversion", "1" if has_extensions else "0"))
    return "".join(_config_entry(key, value) for key, value in settings)


def _config_entry(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    header = f"{section} {_quote(subsection)}" if subsection else section
    return f"[{header}]\n\t{name} = {_quote(value)}\n"


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
