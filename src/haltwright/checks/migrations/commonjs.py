"""The measure `commonjs`: what keeps a Node project from being made of ES modules."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ast_grep_py import SgNode

from haltwright.checks.migrations.node_files import node_sources, product_files
from haltwright.model.measurement import Finding
from haltwright.source.data_formats import jsonc
from haltwright.source.grammar import parts
from haltwright.source.languages.import_reader import folders_above, join_path
from haltwright.source.paths import is_build_script
from haltwright.source.syntax import Source, field_text, line_of, sources
from haltwright.system.tree import Tree

_DATA_FOLDERS = {"fixtures", "__fixtures__", "testdata", "vendor"}
_GLOBALS = {
    "require": "`require` is CommonJS; use `import`",
    "exports": "`exports` is CommonJS; use `export`",
    "module": "`module` is CommonJS; use `export`, or `import.meta`",
    "__dirname": "`__dirname` is CommonJS; derive it from `import.meta.url`",
    "__filename": "`__filename` is CommonJS; derive it from `import.meta.url`",
}
# For each kind of node that declares a name, the field that holds it.
_DECLARED_FIELDS = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "arrow_function": "parameter",
    "for_in_statement": "left",
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_DECLARING_PARENTS = ("formal_parameters", "array_pattern", "import_clause", "import_specifier")


def commonjs_findings(tree: Tree) -> Iterator[Finding]:
    product, packages = product_files(tree), set()
    paths = [path for path in node_sources(tree) if path in product or not _may_stay(path)]
    for path, source in sources(tree, paths):
        if path.endswith((".cjs", ".cts")):
            yield Finding(rule="commonjs-file", path=path, message="its suffix makes it CommonJS")
        elif path.endswith((".js", ".jsx", ".ts", ".tsx")):
            packages.add(_nearest_manifest(tree, path))
        for node, message in _commonjs_code(source):
            yield Finding(rule="commonjs", path=path, line=line_of(node), message=message)
    for manifest in sorted(packages):
        if (jsonc(tree.text(manifest)) or {}).get("type") != "module":
            message = 'it lacks `"type": "module"`, so Node reads its `.js` files as CommonJS'
            yield Finding(rule="commonjs-package", path=manifest, message=message)


def _may_stay(path: str) -> bool:
    """Whether a file may stay CommonJS: test data, or a tool's `.cjs` settings."""
    *folders, name = PurePosixPath(path).parts
    is_settings = is_build_script(path) or name.startswith(".")
    is_hidden = any(folder.startswith(".") for folder in folders)
    is_data = not _DATA_FOLDERS.isdisjoint(folders)
    return is_data or is_hidden or (is_settings and name.endswith(".cjs"))


def _nearest_manifest(tree: Tree, path: str) -> str:
    candidates = (join_path(folder, "package.json") for folder in folders_above(path))
    return next(filter(tree.files.get, candidates), "package.json")


def _commonjs_code(source: Source) -> Iterator[tuple[SgNode, str]]:
    names = source.root.find_all(kind="identifier", regex=f"^({'|'.join(_GLOBALS)})$")
    declared = {name.text() for name in names if _is_declaration(name)}
    declared |= {node.text() for node in source.nodes("shorthand_property_identifier_pattern")}
    for name in names:
        parent = name.parent()
        # An imitation of `module.exports` counts too, though the file declares `module` itself.
        is_export = parent is not None and parent.text() == "module.exports"
        if is_export or name.text() not in declared:
            yield name, _GLOBALS[name.text()]
    for call in _static_requires(source):
        yield call, "this `createRequire` call could be an `import`"
    if source.language.name != "javascript":
        for statement in source.nodes("import_statement", "export_statement"):
            if {"import_require_clause", "="} & {child.kind() for child in statement.children()}:
                yield statement, "`import =` and `export =` are CommonJS"


def _is_declaration(name: SgNode) -> bool:
    parent = name.parent()
    if parent is None or parent.kind() in _DECLARING_PARENTS:
        return True
    declared = parent.field(_DECLARED_FIELDS.get(parent.kind(), "name"))
    return declared is not None and declared.range() == name.range()


def _static_requires(source: Source) -> Iterator[SgNode]:
    """Calls of what `createRequire` returns, unless they load JSON or an addon, or load lazily."""
    loaders = set()
    for call in source.nodes("call_expression"):
        if field_text(call, "function").endswith("createRequire"):
            parent = call.parent()
            loaders |= {call.text(), field_text(parent, "name") if parent else ""}
    lazy = {*source.language.grammar.functions, "try_statement", "if_statement"}
    for call in source.nodes("call_expression") if loaders else ():
        arguments = parts(call.field("arguments"))
        if field_text(call, "function") not in loaders or not arguments:
            continue
        is_literal = arguments[0].kind() == "string"
        is_code = not arguments[0].text()[:-1].endswith((".json", ".node"))
        if is_literal and is_code and lazy.isdisjoint(node.kind() for node in call.ancestors()):
            yield call
