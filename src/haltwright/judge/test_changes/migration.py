"""Recognises a change of the toolchain, after which the old tests cannot run as they are."""

import posixpath
from fnmatch import fnmatchcase

from haltwright.checks.formats.node import NodeTests
from haltwright.checks.toolchains.node import NodeProject
from haltwright.judge.change import Change
from haltwright.source.manifests import affects_install


def new_runners(change: Change) -> set[str]:
    """The test runners that a package script calls now, and did not call before."""
    found: set[str] = set()
    for folder in _changed_packages(change):
        old, new = (NodeProject(tree).runners(folder) for tree in (change.base, change.head))
        for script in old.keys() & new.keys():
            found |= new[script] - old[script]
    return found


def changes_modules(change: Change) -> bool:
    """Whether code is now loaded in another way, as an ES module or as TypeScript."""
    for folder in _changed_packages(change):
        old, new = (NodeProject(tree).manifest(folder) for tree in (change.base, change.head))
        if old.get("type", "commonjs") != new.get("type", "commonjs"):
            return True
    for path, source in change.old.items():
        new_path = change.new_path(path)
        if new_path in change.new and (
            posixpath.splitext(path)[1] != posixpath.splitext(new_path)[1]
            or source.language.namespaces.is_commonjs(source.root)
            != source.language.namespaces.is_commonjs(change.new[new_path].root)
        ):
            return True
    return False


def runner_files(change: Change) -> list[str]:
    """The changed files that say which runner is installed, and how it is set up."""
    return [
        path
        for path in change.files
        if affects_install(path)
        or any(fnmatchcase(posixpath.basename(path), glob) for glob in NodeTests.harness_files)
    ]


def _changed_packages(change: Change) -> list[str]:
    manifests = (path for path in change.files if posixpath.basename(path) == "package.json")
    return [posixpath.dirname(path) for path in manifests if change.files[path].old]
