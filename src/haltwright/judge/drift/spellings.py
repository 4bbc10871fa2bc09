"""The ways to write a lost file that can mean no other, each with its successor if it has one."""

import posixpath
from collections.abc import Iterable, Mapping

from haltwright.source.languages.import_reader import folders_above
from haltwright.system.tree import Tree

Lost = Mapping[str, str | None]


def lost_paths(files: Lost, head: Tree) -> dict[str, str]:
    """`a/b.py` may be written `b.py`, and its folder `a/`."""
    if not files:
        return {}
    old = {end: "" for folder in _folders(files) for end in _endings(folder)}
    old |= {end: new or "" for path, new in files.items() for end in _endings(path)}
    living = {end for path in (*head.files, *_folders(head.files)) for end in _endings(path)}
    return {end: new for end, new in old.items() if end and end not in living}


def lost_modules(files: Lost, head: Tree) -> dict[str, str]:
    """Dotted names of two or more parts, since one part alone is an ordinary word."""
    old = {
        end: ".".join(_module(new).split("/")[-end.count("/") - 1 :]) if new else ""
        for path, new in files.items()
        for end in _endings(_module(path))
        if "/" in end and path.endswith((".py", ".java"))
    }
    living = {end for path in (head.files if old else ()) for end in _endings(_module(path))}
    return {end.replace("/", "."): new for end, new in old.items() if end not in living}


def reshaped_module(path: str, head: Tree) -> str | None:
    """The file that is imported as this one was, now that a module is a package or the reverse."""
    module, suffix = _module(path), posixpath.splitext(path)[1]
    names = [module, *(f"{module}/{front}" for front in ("__init__", "index", "mod"))]
    return next((name + suffix for name in names if name + suffix in head.files), None)


def stem(path: str) -> str:
    return posixpath.basename(_module(path))


def _folders(paths: Iterable[str]) -> set[str]:
    return {f"{folder}/" for path in paths for folder in folders_above(path) if folder}


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _module(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/__init__")
