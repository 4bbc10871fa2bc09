"""Reads Java's imports and fully qualified class names. A folder is a package."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from haltwright.source.languages import all_languages
from haltwright.source.languages.import_reader import Edge, ImportReader, Reference
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import Source, line_of
from haltwright.system.tree import Tree

_QUALIFIED_CLASS = r"^([a-z_][a-z0-9_]*\.){2,}[A-Z]\w*$"


class JavaImports(ImportReader):
    suffixes = (".java",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        # Any folder may be a source root, so a file is known by every ending of its path.
        self._files_by_name = defaultdict(list)
        for path in sorted(paths, key=is_test_path):
            parts = path.removesuffix(".java").split("/")
            for start in range(max(1, len(parts) - 1)):
                self._files_by_name[".".join(parts[start:])].append(path)
                self._files_by_name[".".join([*parts[start:-1], "*"])].append(path)

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        source = Source(content, all_languages()["java"])
        for node in source.nodes("import_declaration"):
            name = re.sub(r"^import\s+(static\s+)?|[\s;]", "", node.text())
            yield Reference(name, line_of(node), "load")
        for kind in ("scoped_type_identifier", "field_access"):
            for node in source.root.find_all(kind=kind, regex=_QUALIFIED_CLASS):
                yield Reference(node.text(), line_of(node), "load")

    def resolve(self, path: str, reference: Reference) -> list[str]:
        parts = reference.name.split(".")
        for end in range(len(parts), 1, -1):  # the rest is a member or a nested class
            if found := self._files_by_name.get(".".join(parts[:end])):
                return [max(found, key=lambda file: len(posixpath.commonpath([file, path])))]
        return []

    @staticmethod
    def unit(path: str) -> str:
        """Tests share the package of the code that they test."""
        return f"/{posixpath.dirname(path)}/*.java".replace("/src/test/", "/src/main/")

    @staticmethod
    def allows_cycle(edge: Edge) -> bool:
        """Tests are compiled after the package that they share."""
        return is_test_path(edge.path)
