"""Says which files are manifests, and reads their dependencies with each language's readers."""

import functools
import posixpath
import re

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
    if name.endswith(".lock") or _reader(path):
        return True
    return any(re.fullmatch(manifests.install_files, name) for manifests in _all_manifests())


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
