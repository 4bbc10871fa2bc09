"""The imports of JavaScript and TypeScript, with tsconfig paths and workspace packages."""

import functools
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from haltwright.source.documents import jsonc, table_at
from haltwright.source.languages import all_languages, language_of
from haltwright.source.languages.import_reader import Kind, Reader, Reference, folders_above, joined
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.system.tree import Tree

_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json")
_CONFIGS = ("tsconfig.json", "jsconfig.json")
_LOADERS = r"^(import|require|require\.resolve|(jest|vi)\.(mock|doMock|\w+Actual))$"
_MAY_IMPORT = re.compile(
    rb"""(import|from|require|resolve|mock|doMock|Actual|path=)\s*+\(?\s*+(/[*/]|["'`])"""
)
_ONLY_TYPES = re.compile(r"(import|export)\s+(type\s+(?!from\b)|\{(\s*type\s[^,}]+,?)+\s*\})")
_TRIPLE_SLASH = re.compile(r"""^///\s*<reference\s+path=["'](.+?)["']""", re.MULTILINE)
_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/")


class JavaScriptImports(Reader):
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    manifests = (".json",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        self._tree = tree
        self._json = functools.cache(self._read_json)
        self._options = functools.cache(self._compiler_options)
        self._packages = {
            str(self._json(path).get("name")): posixpath.dirname(path)
            for path in sorted(tree.files, key=len, reverse=True)
            if posixpath.basename(path) == "package.json" and "node_modules/" not in path
        }

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        if not _MAY_IMPORT.search(content):
            return  # parsing is slow, and a bundled library is large
        source = Source(content, language_of(path) or all_languages()["javascript"])
        for node in source.nodes("import_statement", "export_statement"):
            clause = next((c for c in node.children() if c.kind() == "import_require_clause"), node)
            if name := field_text(clause, "source"):
                kind: Kind = "types" if _ONLY_TYPES.match(node.text()) else "load"
                yield Reference(name[1:-1], line_of(node), kind)
        callee: Any = {"field": "function", "regex": _LOADERS}
        for call in source.root.find_all(kind="call_expression", has=callee):
            if found := re.match(r"""\(\s*(["'`])([^"'`$]+)\1""", _arguments(call)):
                yield Reference(found[2], line_of(call), _call_kind(call))
        for match in _TRIPLE_SLASH.finditer(source.text):
            line = source.text.count("\n", 0, match.start()) + 1
            yield Reference(f"./{match[1]}", line, "types")

    def resolve(self, path: str, reference: Reference) -> list[str]:
        found = map(self._file, self._candidates(path, reference.name.partition("?")[0]))
        return [first] if (first := next(filter(None, found), None)) else []

    def _candidates(self, path: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield joined(posixpath.dirname(path), name)
            return
        configs = (joined(folder, each) for folder in folders_above(path) for each in _CONFIGS)
        if config := next((each for each in configs if each in self._tree.files), None):
            options = self._options(config)
            base = options.get("baseUrl", options.get("pathsBase", ""))
            yield from (joined(base, each) for each in _mapped(options.get("paths"), name))
            yield from [joined(base, name)] if "baseUrl" in options else []
        if name.startswith("#"):
            for folder in folders_above(path):
                table = self._json(joined(folder, "package.json")).get("imports")
                yield from _entries(folder, _mapped(table, name))
        parts = name.split("/")
        size = 2 if name.startswith("@") else 1
        if (home := self._packages.get("/".join(parts[:size]))) is not None:
            exports = self._json(joined(home, "package.json")).get("exports")
            inner = "/".join([".", *parts[size:]])
            listed = _mapped(exports, inner) or (_strings(exports) if inner == "." else [])
            yield from _entries(home, [*listed, inner, f"src/{inner}"])

    def _file(self, stem: str) -> str | None:
        """The file that a path means, as Node or TypeScript would complete it."""
        compiled = re.sub(r"\.([cm]?)js(x?)$", r".\1ts\2", stem)
        names = [stem, compiled, f"{compiled}x", *(stem + suffix for suffix in _SUFFIXES)]
        if main := _strings(self._json(joined(stem, "package.json")).get("main")):
            entries = [re.sub(r"\.js$", "", each) for each in _entries(stem, main)]
            names += [each + suffix for each in entries for suffix in ("", *_SUFFIXES)]
        names += [joined(stem, f"index{suffix}") for suffix in _SUFFIXES]
        return next((name for name in names if name in self._tree.files), None)

    def _compiler_options(self, path: str, seen: tuple[str, ...] = ()) -> dict[str, Any]:
        """`baseUrl` and `paths`, with what is inherited. Folders are relative to the project."""
        table, folder = self._json(path), posixpath.dirname(path)
        options: dict[str, Any] = {}
        # A config that only lists references leaves its options to them.
        for other in [*_strings(table.get("references")), *_strings(table.get("extends"))]:
            parent = joined(folder, other if other.endswith(".json") else f"{other}.json")
            if parent not in seen:
                options |= self._compiler_options(parent, (*seen, path))
        own = table_at(table, "compilerOptions")
        if isinstance(own.get("baseUrl"), str):
            options["baseUrl"] = joined(folder, own["baseUrl"])
        if "paths" in own:
            options |= {"paths": own["paths"], "pathsBase": folder}
        return options

    def _read_json(self, path: str) -> dict[str, Any]:
        return jsonc(self._tree.text(path)) or {}


def _arguments(call: SgNode) -> str:
    """Without the comments in which bundlers take their options."""
    return re.sub(r"/\*.*?\*/", "", field_text(call, "arguments"), flags=re.DOTALL)


def _call_kind(call: SgNode) -> Kind:
    callee = field_text(call, "function")
    if callee not in ("import", "require"):
        return "mention"
    inside = any(
        parent.kind() in all_languages()["javascript"].grammar.functions
        for parent in call.ancestors()
    )
    return "deferred" if inside or callee == "import" else "load"


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in _strings(each)]
    return [value] if isinstance(value, str) else []


def _mapped(table: object, name: str) -> list[str]:
    """What a table such as `{"@app/*": ["src/*"]}` makes of a name, the closest rule first."""
    if not isinstance(table, dict):
        return []
    found = _strings(table.get(name))
    for pattern in sorted(table, key=lambda pattern: -pattern.find("*")):
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name.endswith(end):
            middle = name[len(start) : len(name) - len(end)]
            found += [target.replace("*", middle) for target in _strings(table[pattern])]
    return found


def _entries(folder: str, names: list[str]) -> list[str]:
    """A manifest names built files, whose source is usually under `src`."""
    return [joined(folder, each) for name in names for each in (name, _BUILT.sub("src/", name))]
