"""Reads `require`, `require_relative` and `autoload`. Autoloading by a framework is not seen."""

import posixpath
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.source.grammar import parts
from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import (
    ImportReader,
    Kind,
    Reference,
    folders_above,
    join_path,
)
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.system.tree import Tree

_LOAD_PATH = ("lib", "test", "spec", "")  # where Bundler, Rake and RSpec have Ruby look


def is_require(node: SgNode) -> bool:
    is_bare_call = node.kind() == "call" and not node.field("receiver")
    return is_bare_call and field_text(node, "method") in (
        "require",
        "require_relative",
        "autoload",
    )


class RubyImports(ImportReader):
    suffixes = (".rb", ".rake")

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        self._files = set(paths)

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        for call in filter(is_require, Source(content, all_languages()["ruby"]).nodes("call")):
            written = [
                piece for last in parts(call.field("arguments"))[-1:] for piece in parts(last)
            ]
            if [piece.kind() for piece in written] != ["string_content"]:
                continue  # the name is computed
            method, name = field_text(call, "method"), written[0].text()
            in_method = any(node.kind().endswith("method") for node in call.ancestors())
            kind: Kind = "deferred" if in_method or method == "autoload" else "load"
            yield Reference(
                f"./{name}" if method == "require_relative" else name, line_of(call), kind
            )

    def resolve(self, path: str, reference: Reference) -> list[str]:
        name = f"{reference.name.removesuffix('.rb')}.rb"
        if name.startswith("./"):
            folders = [posixpath.dirname(path)]
        else:
            folders = [join_path(top, entry) for top in folders_above(path) for entry in _LOAD_PATH]
        candidates = (join_path(folder, name) for folder in folders)
        return [candidate for candidate in candidates if candidate in self._files][:1]
