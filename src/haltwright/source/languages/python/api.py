"""What a Python module imports and offers, and what callers of its classes rely on."""

import re
import sys
from collections.abc import Container, Sequence

from ast_grep_py import SgNode

from haltwright.source.grammar import parts
from haltwright.source.languages.code_reader import (
    ApiReader,
    Bindings,
    Link,
    NamespaceReader,
    Parameter,
)
from haltwright.source.syntax import field_text, line_of, nodes

_IMPORTS = ("import_statement", "import_from_statement")
_SCOPES = ("function_definition", "class_definition")
_REEXPORTING_FILE = re.compile(r"(^|/)(__init__\.pyi?$|\w*compat\w*(\.pyi?$|/))")
_NEVER_OFFERED = ("__future__", "typing", "typing_extensions")
_RECORD = re.compile(r"dataclass|attrs?\.|define|frozen|NamedTuple")
_MUTABLE = ("list", "dictionary", "set", "call")


class PythonNamespaces(NamespaceReader):
    is_traced = True
    lazy_hook = "__getattr__"

    def bindings(self, path: str, text: str, root: SgNode) -> Bindings:
        found = Bindings(offers_definitions=True)
        used = _names_outside_imports(text, root)
        for statement in nodes(root, _IMPORTS):
            if not any(parent.kind() in _SCOPES for parent in statement.ancestors()):
                _add_import(found, path, statement, used)
        for statement in parts(root):
            if unpacked := re.match(r"\(?(\w+(\s*,\s*\w+)+)\)?\s*=", statement.text()):
                found.aliases |= dict.fromkeys(re.findall(r"\w+", unpacked[1]), "")
            if re.match(r"__all__\b", statement.text()):
                found.is_listed = True
                for name in nodes(statement, ["string_content"]):
                    found.offered[name.text()] = line_of(name)
                    found.listed.add(name.text())
        reexports = bool(_REEXPORTING_FILE.search(path)) and not found.is_listed
        found.offers_stars = reexports or not self.exposes_all_names(path)
        return found

    def exposes_all_names(self, path: str) -> bool:
        return path.endswith(".py")  # a `.pyi` file hides its imports

    def dotted_name(self, path: str, files: Container[str]) -> str:
        if not path.endswith(".py"):
            return ""
        names = path.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(names) - 1):
            if "/".join([*names[: start + 1], "__init__.py"]) in files:
                return ".".join(names[start:])
        # A folder without `__init__.py` may be a namespace package, unless it is a usual root.
        return ".".join(names[1:] if names[0] in ("src", "lib") else names)


def _add_import(found: Bindings, path: str, statement: SgNode, used: set[str]) -> None:
    module, line = field_text(statement, "module_name"), line_of(statement)
    prefix = module if module.endswith(".") or not module else f"{module}."
    if statement.text().endswith("*"):
        found.stars.append(Link(f"{prefix}*", "*", line))
    for node in statement.field_children("name"):
        name, alias = field_text(node, "name") or node.text(), field_text(node, "alias")
        bound = alias or name.partition(".")[0]
        found.links[bound] = Link(prefix + name, name if module else "", line)
        if bound.startswith("_") or module in _NEVER_OFFERED:
            continue
        if bound not in used:
            found.unused.add(bound)
        # An unused `import os` is a leftover even in `__init__.py`, but not in `compat.py`.
        is_leftover = not module and name in sys.stdlib_module_names and "compat" not in path
        is_reexport = bound not in used and _REEXPORTING_FILE.search(path) and not is_leftover
        if alias == name or is_reexport:
            found.offered[bound] = line


def _names_outside_imports(text: str, root: SgNode) -> set[str]:
    """Comments and docstrings are skipped. Other strings count, since an annotation can be one."""
    pieces, done = [], 0
    for node in nodes(root, (*_IMPORTS, "comment")):
        span = node.range()
        pieces.append(text[done : span.start.index])
        done = max(done, span.end.index)
    code = re.sub(r"(?s)(\"{3}|'{3}).*?\1", "", " ".join([*pieces, text[done:]]))
    return set(re.findall(r"\w+", code))


class PythonApi(ApiReader):
    constructor = "__init__"

    def attributes(self, node: SgNode) -> list[str]:
        targets = []
        for method in nodes(node, ["function_definition"]):
            holder = next((up for up in method.ancestors() if up.kind() in _SCOPES), None)
            if holder == node and field_text(method, "name") in ("__init__", "__post_init__"):
                targets += [field_text(found, "left") for found in nodes(method, ["assignment"])]
        return re.findall(r"\bself\.([A-Za-z]\w*)(?![\w.\[])", " ".join(targets))

    def is_record(self, markers: Sequence[str]) -> bool:
        return any(map(_RECORD.search, markers))

    def field_parameter(self, node: SgNode, name: str) -> Parameter | None:
        if not node.field("type") or "ClassVar" in field_text(node, "type"):
            return None
        default, is_keyword = node.field("right"), "kw_only" in node.text()
        return Parameter(name, "keyword" if is_keyword else "either", default, bool(default))

    def is_property(self, decorators: Sequence[str]) -> bool:
        return any("property" in decorator for decorator in decorators)

    def must_be_awaited(self, function: SgNode) -> bool:
        return function.text().startswith("async ")

    def real_default(self, function: SgNode, new: Parameter, old_default: SgNode) -> SgNode | None:
        """A mutable default is properly written as None, which the body then replaces."""
        if not (new.default and new.default.kind() == "none" and old_default.kind() in _MUTABLE):
            return new.default
        is_function = function.kind() == "function_definition"
        for statement in parts(function.field("body")) if is_function else ():
            assignment = statement.find(kind="assignment")
            assigns = assignment is not None and field_text(assignment, "left") == new.name
            if assignment and assigns and f"{new.name} is None" in statement.text():
                value = assignment.field("right") or new.default
                return parts(value)[0] if value.kind() == "conditional_expression" else value
        return new.default

    def unwrap_default(self, node: SgNode) -> SgNode:
        if re.fullmatch(r"(?:\w+\.)?[fF]ield\(\s*default\s*=[^,]*,?\s*\)", node.text()):
            return parts(node.field("arguments"))[0].field("value") or node
        return node

    def normalize_default(self, words: tuple[str, ...]) -> tuple[str, ...]:
        calls: dict[tuple[str, ...], tuple[str, ...]]
        calls = {("dict",): ("{", "}"), ("list",): ("[", "]"), ("tuple",): ()}
        return calls.get(words, words)
