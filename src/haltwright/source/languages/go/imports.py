"""Reads Go's imports. A folder is a package, and an import leads to its first file."""

import posixpath
from collections.abc import Iterator

from haltwright.source.languages import all_languages
from haltwright.source.languages.go.manifests import module_folders
from haltwright.source.languages.import_reader import Edge, ImportReader, Reference, join_path
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.system.tree import Tree


class GoImports(ImportReader):
    suffixes = (".go",)
    settings_suffixes = ("go.mod",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        code = [path for path in sorted(paths, reverse=True) if not path.endswith("_test.go")]
        self._first_file = {posixpath.dirname(path): path for path in code}
        self._modules = module_folders(tree)

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        for node in Source(content, all_languages()["go"]).nodes("import_spec"):
            yield Reference(field_text(node, "path")[1:-1], line_of(node), "load")

    def resolve(self, path: str, reference: Reference) -> list[str]:
        for module in sorted(self._modules, key=len, reverse=True):
            if f"{reference.name}/".startswith(f"{module}/"):
                folder = join_path(self._modules[module], reference.name[len(module) + 1 :])
                return [self._first_file[folder]] if folder in self._first_file else []
        return []

    @staticmethod
    def unit(path: str) -> str:
        return f"{posixpath.dirname(path)}/*.go"

    @staticmethod
    def allows_cycle(edge: Edge) -> bool:
        """A test may be in a package of its own, though it shares the folder."""
        return is_test_path(edge.path)
