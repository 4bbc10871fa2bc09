"""Says which files are manifests, and reads their dependencies with each language's readers."""

import functools
import posixpath
import re
from collections.abc import Collection

from haltwright.source.languages import all_languages
from haltwright.source.languages.conventions import Dependency, ManifestReader, Manifests
from haltwright.source.languages.import_reader import is_installed
from haltwright.source.paths import is_test_path
from haltwright.system.text import normalize_newlines
from haltwright.system.tree import Tree


def _all_manifests() -> list[Manifests]:
    return [language.manifests for language in all_languages().values()]


def project_files() -> set[str]:
    """The names of the manifests that mark the top folder of a project."""
    return {name for manifests in _all_manifests() for name in manifests.project_files}


def is_manifest(path: str) -> bool:
    """Whether a file declares dependencies of this project, and not of a test's sample project."""
    is_sample = is_test_path(path) and "requirements" not in path
    return _reader(path) is not None and not is_sample and not is_installed(path)


@functools.lru_cache(maxsize=2**16)
def affects_install(path: str) -> bool:
    """Whether a file is a manifest, a lock file or another input to installing dependencies."""
    name = posixpath.basename(path)
    if name.endswith(".lock") or _reader(path) or _locked_by(path):
        return True
    return any(re.fullmatch(manifests.install_files, name) for manifests in _all_manifests())


def is_lock_of(lock: str, manifest: str, tree: Tree) -> bool:
    """Whether a lock file is generated from a manifest: the nearest one in its folder or above."""
    manifests = _locked_by(lock)
    if not (manifests and manifests.reader_for(manifest) and is_manifest(manifest)):
        return False
    for folder in _folders_up_from(manifest, levels_above_project=lock.count("../")):
        if folder == posixpath.dirname(lock):
            return True
        if posixpath.join(folder, posixpath.basename(lock)) in tree.entries:
            break
    return False


def following_locks(base: Tree, head: Tree, changed: Collection[str]) -> dict[str, list[str]]:
    """Each changed lock file whose manifests changed in more than layout, and those manifests."""
    locks = list(filter(_locked_by, changed))
    edited = [
        path
        for path in (filter(is_manifest, changed) if locks else ())
        if "".join(base.text(path).split()) != "".join(head.text(path).split())
    ]
    written = [lock for lock in locks if head.read(lock) is not None]
    following = {}
    for lock in locks:
        manifests = [path for path in edited if is_lock_of(lock, path, base)]
        if lock not in written:
            # To delete a lock file unpins every package, unless another one takes its place.
            manifests = [
                path
                for path in manifests
                if path not in head.entries or any(is_lock_of(new, path, head) for new in written)
            ]
        if manifests:
            following[lock] = manifests
    return following


def _folders_up_from(path: str, levels_above_project: int) -> list[str]:
    parts = path.split("/")[:-1]
    inside = ["/".join(parts[:length]) for length in range(len(parts), parts.count("..") - 1, -1)]
    return inside + ["/".join([".."] * level) for level in range(1, levels_above_project + 1)]


def _locked_by(path: str) -> Manifests | None:
    """The kind of manifest from which a lock file is generated. None for any other file."""
    name = posixpath.basename(path)
    return next((kind for kind in _all_manifests() if re.fullmatch(kind.lock_files, name)), None)


def dependencies(tree: Tree, path: str) -> set[Dependency]:
    """The dependencies in a manifest. An invalid one has none, as nothing installs from it."""
    read = _reader(path)
    return set(read(normalize_newlines(tree.text(path)))) if read else set()


@functools.lru_cache(maxsize=2**16)
def _reader(path: str) -> ManifestReader | None:
    for manifests in _all_manifests():
        if read := manifests.reader_for(path):
            return read
    return None
