"""Go's imports. A folder is a package."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import Reader, Reference, joined
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.system.tree import Tree


class GoImports(Reader):
    suffixes = (".go",)
    manifests = ("go.mod",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        code = [path for path in sorted(paths, reverse=True) if not path.endswith("_test.go")]
        self._first_file = {posixpath.dirname(path): path for path in code}
        self._modules = {
            found[1]: posixpath.dirname(path)
            for path in tree.files
            if posixpath.basename(path) == "go.mod"
            and (found := re.search(r'^module\s+"?([^\s"]+)', tree.text(path), re.MULTILINE))
        }

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        for node in Source(content, all_languages()["go"]).nodes("import_spec"):
            yield Reference(field_text(node, "path")[1:-1], line_of(node), "load")

    def resolve(self, path: str, reference: Reference) -> list[str]:
        for module in sorted(self._modules, key=len, reverse=True):
            if f"{reference.name}/".startswith(f"{module}/"):
                folder = joined(self._modules[module], reference.name[len(module) + 1 :])
                return [self._first_file[folder]] if folder in self._first_file else []
        return []

    def unit(self, path: str) -> str:
        return f"{posixpath.dirname(path)}/*.go"
