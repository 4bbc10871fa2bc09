"""Reads the imports of JavaScript and TypeScript, with tsconfig paths and workspace packages."""

import functools
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from haltwright.source.data_formats import jsonc, table_at
from haltwright.source.grammar import parts
from haltwright.source.languages import all_languages, language_of
from haltwright.source.languages.import_reader import (
    Edge,
    ImportReader,
    Kind,
    Reference,
    folders_above,
    is_installed,
    join_path,
)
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
_BUILD_FOLDER = re.compile(r"^(\./)?(dist|build|lib|out)/")
_PACKAGE_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(?=/|$)")  # not `./a`, `@/a`, `#a`, `node:a`
_NODE_MODULE = re.compile(
    r"assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|dns|domain"
    r"|diagnostics_channel|events|fs|http[2s]?|inspector|module|net|os|path|perf_hooks|process"
    r"|punycode|querystring|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm"
    r"|worker_threads|zlib"
)


class JavaScriptImports(ImportReader):
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    settings_suffixes = (".json",)

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        self._tree = tree
        self._json = functools.cache(self._read_json)
        self._options = functools.cache(self._compiler_options)
        self._packages = {
            str(self._json(path).get("name")): posixpath.dirname(path)
            for path in sorted(tree.files, key=len, reverse=True)
            if posixpath.basename(path) == "package.json" and not is_installed(path)
        }

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        if not _MAY_IMPORT.search(content):
            return  # parsing is slow, and a bundled library is large
        source = Source(content, language_of(path) or all_languages()["javascript"])
        for node in source.nodes("import_statement", "export_statement"):
            clauses = [part for part in parts(node) if part.kind() == "import_require_clause"]
            clause = clauses[0] if clauses else node
            if name := field_text(clause, "source"):
                kind: Kind = "types" if _ONLY_TYPES.match(node.text()) else "load"
                yield Reference(name[1:-1], line_of(node), kind)
        callee: Any = {"field": "function", "regex": _LOADERS}
        for call in source.root.find_all(kind="call_expression", has=callee):
            if module := _literal_argument(call):
                yield Reference(module, line_of(call), _call_kind(call))
        for match in _TRIPLE_SLASH.finditer(source.text):
            line = source.text.count("\n", 0, match.start()) + 1
            yield Reference(f"./{match[1]}", line, "types")

    def resolve(self, path: str, reference: Reference) -> list[str]:
        for candidate in self._candidates(path, reference.name.partition("?")[0]):
            if found := self._file(candidate):
                return [found]
        return []

    @staticmethod
    def third_party_package(edge: Edge) -> str | None:
        name = _PACKAGE_NAME.match(edge.name)
        return name[0] if name and not _NODE_MODULE.fullmatch(name[0]) else None

    @staticmethod
    def is_declared(package: str, manifest_path: str, manifest_text: str) -> bool:
        """Any mention counts, since local links and bundlers' aliases provide packages too."""
        return f'"{package}"' in manifest_text

    def _candidates(self, path: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield join_path(posixpath.dirname(path), name)
            return
        configs = (join_path(folder, file) for folder in folders_above(path) for file in _CONFIGS)
        if config := next(filter(self._tree.files.get, configs), None):
            options = self._options(config)
            base = options.get("baseUrl", options.get("pathsBase", ""))
            yield from (join_path(base, alias) for alias in _map_name(options.get("paths"), name))
            if "baseUrl" in options:
                yield join_path(base, name)
        if name.startswith("#"):
            for folder in folders_above(path):
                table = self._json(join_path(folder, "package.json")).get("imports")
                yield from _entries(folder, _map_name(table, name))
        yield from self._workspace_candidates(name)

    def _workspace_candidates(self, name: str) -> Iterator[str]:
        segments = name.split("/")
        size = 2 if name.startswith("@") else 1
        if (home := self._packages.get("/".join(segments[:size]))) is not None:
            exports = self._json(join_path(home, "package.json")).get("exports")
            inner = "/".join([".", *segments[size:]])
            listed = _map_name(exports, inner) or (_strings(exports) if inner == "." else [])
            yield from _entries(home, [*listed, inner, f"src/{inner}"])

    def _file(self, stem: str) -> str | None:
        """The file that a path means, as Node or TypeScript would complete it."""
        compiled = re.sub(r"\.([cm]?)js(x?)$", r".\1ts\2", stem)
        names = [stem, compiled, f"{compiled}x", *(stem + suffix for suffix in _SUFFIXES)]
        if main := _strings(self._json(join_path(stem, "package.json")).get("main")):
            entries = [re.sub(r"\.js$", "", entry) for entry in _entries(stem, main)]
            names += [entry + suffix for entry in entries for suffix in ("", *_SUFFIXES)]
        names += [join_path(stem, f"index{suffix}") for suffix in _SUFFIXES]
        return next((name for name in names if name in self._tree.files), None)

    def _compiler_options(self, path: str, seen: tuple[str, ...] = ()) -> dict[str, Any]:
        """`baseUrl` and `paths`, with what is inherited. Folders are relative to the project."""
        table, folder = self._json(path), posixpath.dirname(path)
        options: dict[str, Any] = {}
        # A config that only lists references leaves its options to them.
        for other in [*_strings(table.get("references")), *_strings(table.get("extends"))]:
            parent = join_path(folder, other if other.endswith(".json") else f"{other}.json")
            if parent not in seen:
                options |= self._compiler_options(parent, (*seen, path))
        own = table_at(table, "compilerOptions")
        if isinstance(own.get("baseUrl"), str):
            options["baseUrl"] = join_path(folder, own["baseUrl"])
        if "paths" in own:
            options |= {"paths": own["paths"], "pathsBase": folder}
        return options

    def _read_json(self, path: str) -> dict[str, Any]:
        return jsonc(self._tree.text(path)) or {}


def entry_points(tree: Tree, manifest_path: str) -> list[str]:
    """The committed files that a `package.json` publishes as `main`, `exports` or `bin`."""
    manifest, reader = jsonc(tree.text(manifest_path)) or {}, JavaScriptImports(tree, [])
    names = _strings([manifest.get(key) for key in ("main", "exports", "bin")])
    references = (Reference(f"./{name}", 0, "load") for name in names)
    return [path for reference in references for path in reader.resolve(manifest_path, reference)]


def _literal_argument(call: SgNode) -> str | None:
    """The first argument's text, if it is a string with nothing interpolated."""
    strings = parts(call.field("arguments"))[:1]
    if strings and strings[0].kind() == "binary_expression":  # `"./locale/" + name`
        strings = parts(strings[0])
    if strings and strings[0].kind() in ("string", "template_string"):
        return None if "$" in strings[0].text() else strings[0].text()[1:-1]
    return None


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
    """Every string in a JSON value, at any depth."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for item in inner for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _map_name(table: object, name: str) -> list[str]:
    """Applies a table such as `{"@app/*": ["src/*"]}` to a name, the longest prefix first."""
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
    """The files that a manifest names, each followed by its likely source under `src`."""
    entries = []
    for name in names:
        entries += [join_path(folder, name), join_path(folder, _BUILD_FOLDER.sub("src/", name))]
    return entries
