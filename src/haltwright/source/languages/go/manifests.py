"""Reads `go.mod`."""

import posixpath
from collections.abc import Iterator

from haltwright.source.languages.conventions import Dependency, Manifests
from haltwright.system.tree import Tree


def module_folders(tree: Tree) -> dict[str, str]:
    """The folder of each module, by the path under which code imports it."""
    folders: dict[str, str] = {}
    for path in (path for path in tree.files if posixpath.basename(path) == "go.mod"):
        names = (words[1] for words in _directives(tree.text(path)) if words[0] == "module")
        folders |= dict.fromkeys(names, posixpath.dirname(path))
    return folders


def _read_go_mod(text: str) -> Iterator[Dependency]:
    for words in _directives(text):
        match words:
            # A replacement with no version is a local folder.
            case ["require", module, _version] | ["replace", *_, "=>", module, _version]:
                yield Dependency.of(module)


def _directives(text: str) -> Iterator[list[str]]:
    """The words of each directive, with blocks unfolded and indirect requirements left out."""
    block: list[str] = []
    for line in text.splitlines():
        code, _, comment = line.partition("//")
        words = code.replace('"', "").replace("(", " (").split()
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif len(block + words) > 1 and comment.strip() != "indirect":
            yield block + words


MANIFESTS = Manifests(
    readers={r"go\.mod": _read_go_mod}, project_files=("go.mod",), lock_files=r"go(\.work)?\.sum"
)
