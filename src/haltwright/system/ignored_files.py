"""Lists the files that git ignores, leaving out caches and installed environments."""

import os
import posixpath
import tempfile
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from haltwright.system import files
from haltwright.system.git import Git, GitError
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_MAX_FILES = 5000  # a larger folder holds downloads or data, and is not searched
_CACHE_NAMES = ("__pycache__", "node_modules", "site-packages")
# A folder that holds one of these is a cache, a repository or a set of installed packages.
_CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", ".git", ".dist-info")
_PRIVATE_NAMES = (
    *(".*", "*.env", "env.*", "*secret*", "*credential*", "*password*", "*token.*", "id_*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfvars", "*.tfstate"),
    *("*.local", "*.local.*", "local_settings.*", "service[-_]account*"),
)


def ignored_files(git: Git, directory: str, skipped: Collection[str]) -> list[str]:
    """List the untracked regular files that git ignores in a directory, relative to it.

    `git` runs at the top of the checkout, and the `skipped` paths are from there too.
    """
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    skipped = {path.rstrip("/") for path in skipped}
    found = set()
    for entry in git.fields("ls-files", *options, "--", f":(literal){directory or '.'}"):
        folders = posixpath.relpath(entry, directory or ".").split("/")[:-1]
        if any(map(_is_cache_name, folders)):
            continue
        inside = list(islice(_walk(git.cwd, entry.rstrip("/"), skipped), _MAX_FILES + 1))
        if len(inside) <= _MAX_FILES:
            found.update(inside)
    return sorted(posixpath.relpath(path, directory or ".") for path in found)


def ignored_by(
    repository: Repository, tree: Tree, ignore_files: Iterable[str], paths: Iterable[str]
) -> set[str]:
    """Return the paths that git would ignore if these were the tree's only .gitignore files."""
    # The leading `./` keeps a name that starts with a colon from being read as a pathspec.
    queries = {f"./{repository.from_top(path)}": path for path in paths}
    ignore_files = list(ignore_files)
    if not queries or not ignore_files:
        return set()
    with tempfile.TemporaryDirectory(prefix="haltwright-") as folder:
        for path in ignore_files:
            copy = Path(folder, repository.from_top(path)).with_name(".gitignore")
            files.write_atomic(copy, tree.text(path))
        git = Git(Path(folder), {"GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": folder})
        request = os.fsencode("".join(f"{path}\0" for path in queries))
        result = git.attempt("check-ignore", "-zv", "--no-index", "--stdin", stdin=request)
    if result.returncode > 1:  # 1 means that none is ignored
        raise GitError(f"`git check-ignore` failed: {os.fsdecode(result.stderr)}")
    fields = os.fsdecode(result.stdout).split("\0")[:-1]
    return {
        queries[path]
        for source, pattern, path in zip(fields[::4], fields[2::4], fields[3::4], strict=True)
        # Any other source is the user's own list, which has an absolute path.
        if not (pattern.startswith("!") or os.path.isabs(source))
    }


def is_private(path: str) -> bool:
    """Whether the name of an ignored file or its folder suggests keys or personal settings."""
    names = path.lower().split("/")
    return any(fnmatch(name, pattern) for name in names for pattern in _PRIVATE_NAMES)


def _walk(top: Path, path: str, skipped: Collection[str]) -> Iterator[str]:
    file = top / path
    if path in skipped or file.is_symlink() or not os.access(file, os.R_OK):
        return
    if file.is_file():
        yield path
    elif file.is_dir() and os.access(file, os.X_OK) and not _is_cache_name(file.name):
        names = os.listdir(file)
        if not any(name.endswith(_CACHE_MARKERS) for name in names):
            for name in names:
                yield from _walk(top, posixpath.join(path, name), skipped)


def _is_cache_name(folder: str) -> bool:
    return folder.startswith(".") or folder in _CACHE_NAMES
