"""Rust's paths between modules and crates. A file is a module."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.source.documents import toml
from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import Kind, Reader, Reference, folders_above, joined
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.system.tree import Tree

_PATHS = ("scoped_identifier", "scoped_type_identifier")
_PLAIN_PATH = re.compile(r"\b[a-z_]\w*(?:::\w+)+")


class RustImports(Reader):
    suffixes = (".rs",)
    manifests = ("Cargo.toml",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        self._files = set(paths)
        self._crates = {
            _crate_name(tree.text(path)): joined(posixpath.dirname(path), "src")
            for path in tree.files
            if posixpath.basename(path) == "Cargo.toml"
        }

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        source = Source(content, all_languages()["rust"])
        for node in source.nodes("mod_item"):
            if not node.field("body"):
                yield _placed(node, f"self::{field_text(node, 'name')}", "mention")
        for node in source.nodes("use_declaration"):
            for name in _flattened(node.field("argument")):
                yield _placed(node, name, "load")
        for node in source.nodes(*_PATHS, "token_tree"):  # a macro's arguments are not parsed
            parent = node.parent()
            if parent and not re.search("scoped_|use_|token_tree", parent.kind()):
                code = re.sub(r'"(?:[^"\\]|\\.)*"', "", node.text())
                yield from (_placed(node, name, "load") for name in _PLAIN_PATH.findall(code))

    def resolve(self, path: str, reference: Reference) -> list[str]:
        first, *rest = reference.name.split("::")
        stem = path.removesuffix(".rs")
        sources = (each for each in folders_above(path) if each in self._crates.values())
        root = next(sources, posixpath.dirname(path))
        is_top = posixpath.basename(stem) in ("mod", "lib", "main") or not path.startswith(root)
        is_top |= posixpath.basename(posixpath.dirname(path)) in ("tests", "examples", "bin")
        here = posixpath.dirname(path) if is_top else stem
        if first == "crate":
            here = root
        elif first == "super" or self._module(joined(here, first)):
            rest.insert(0, first)
        elif first in self._crates:
            here = self._crates[first]
        elif first != "self":
            return []
        for name in rest:
            inner = posixpath.dirname(here) if name == "super" else joined(here, name)
            if not self._module(inner):
                break
            here = inner
        return [found] if (found := self._module(here)) else []

    def _module(self, stem: str) -> str | None:
        names = [f"{stem}.rs", *(joined(stem, f"{top}.rs") for top in ("mod", "lib", "main"))]
        return next((name for name in names if name in self._files), None)


def _crate_name(manifest: str) -> str:
    try:
        table = toml(manifest) or {}
        return str((table["package"] | table.get("lib", {}))["name"]).replace("-", "_")
    except (KeyError, TypeError):
        return ""


def _flattened(node: SgNode | None) -> list[str]:
    """`a::{b, c::d as e}` is `a::b` and `a::c::d`."""
    if node is None:
        return []
    if node.kind() == "use_list":
        return [name for each in node.children() if each.is_named() for name in _flattened(each)]
    if node.kind() == "scoped_use_list":
        return [f"{field_text(node, 'path')}::{name}" for name in _flattened(node.field("list"))]
    return [field_text(node, "path") if node.kind() == "use_as_clause" else node.text()]


def _placed(node: SgNode, name: str, kind: Kind) -> Reference:
    """Inside an inline module, the first `super` is still this file. Tests do not count as load."""
    for parent in node.ancestors():
        if parent.kind() == "mod_item":
            name = re.sub(r"^(self::)?super::", "self::", name)
            kind = "deferred" if field_text(parent, "name") in ("test", "tests") else kind
    return Reference(name, line_of(node), kind)
