"""The names that a Python, JavaScript or TypeScript module binds, and those that it offers."""

import functools
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from haltwright.source.definitions import Definition, definitions
from haltwright.source.grammar import parts
from haltwright.source.imports import import_graph
from haltwright.source.syntax import Source, field_text, line_of, nodes, source
from haltwright.system.tree import Tree

_SHOP_WINDOW = re.compile(r"(^|/)(__init__\.pyi?$|\w*compat\w*(\.pyi?$|/))")
_NEVER_OFFERED = ("__future__", "typing", "typing_extensions")


@dataclass(frozen=True)
class Link:
    """An imported name."""

    reference: str  # as the import graph names it
    original: str  # its name over there; empty for the module itself
    line: int


@dataclass
class Namespace:
    defined: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))
    links: dict[str, Link] = field(default_factory=dict)
    stars: list[Link] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # a name that stands for a local one
    offered: dict[str, int] = field(default_factory=dict)  # each public name, with its line
    unused: set[str] = field(default_factory=set)  # imports that the module itself has no use for
    listed: set[str] = field(default_factory=set)  # what its `__all__` holds
    is_listed: bool = False  # whether it has one

    def binds(self, name: str) -> bool:
        return name in self.defined or name in self.links or name in self.aliases


@functools.lru_cache(maxsize=512)
def namespace(path: str, code: Source) -> Namespace:
    space = Namespace()
    for symbol in definitions(path, code):
        if not symbol.owner:
            space.defined[symbol.name].append(symbol)
    if code.language.name == "python":
        _python_imports(space, path, code)
        _python_offers(space, code)
    elif code.language.name in ("javascript", "typescript", "tsx"):
        for node in parts(code.root):
            _script_statement(space, node)
    return space


def _python_imports(space: Namespace, path: str, code: Source) -> None:
    used = set(re.findall(r"\w+", " ".join(_without_imports(code))))
    for statement in code.nodes("import_statement", "import_from_statement"):
        if any(
            it.kind() in ("function_definition", "class_definition") for it in statement.ancestors()
        ):
            continue
        module, line = field_text(statement, "module_name"), line_of(statement)
        prefix = module if module.endswith(".") or not module else f"{module}."
        if statement.text().endswith("*"):
            space.stars.append(Link(f"{prefix}*", "*", line))
        for node in statement.field_children("name"):
            name, alias = field_text(node, "name") or node.text(), field_text(node, "alias")
            bound = alias or name.partition(".")[0]
            space.links[bound] = Link(prefix + name, name if module else "", line)
            if bound.startswith("_") or module in _NEVER_OFFERED:
                continue
            # A bare `import os` is a leftover even there, unless the file is about compatibility.
            leftover = not module and name in sys.stdlib_module_names and "compat" not in path
            if bound not in used:
                space.unused.add(bound)
            if alias == name or (bound not in used and _SHOP_WINDOW.search(path) and not leftover):
                space.offered[bound] = line


def _without_imports(code: Source) -> list[str]:
    """The text between a file's imports and comments. Strings count: an annotation can be one."""
    pieces, done = [], 0
    for node in code.nodes("import_statement", "import_from_statement", "comment"):
        span = node.range()
        pieces.append(code.text[done : span.start.index])
        done = max(done, span.end.index)
    text = " ".join([*pieces, code.text[done:]])
    return [re.sub(r"(?s)(\"{3}|'{3}).*?\1", "", text)]


def _python_offers(space: Namespace, code: Source) -> None:
    listing = [node for node in parts(code.root) if re.match(r"__all__\b", node.text())]
    for name, (symbol, *_) in space.defined.items():
        if symbol.is_public and not listing:
            space.offered[name] = symbol.line
        if symbol.kind == "value" and symbol.body and symbol.body.kind() == "identifier":
            space.aliases[name] = symbol.body.text()
    for statement in parts(code.root):
        if unpacked := re.match(r"\(?(\w+(\s*,\s*\w+)+)\)?\s*=", statement.text()):
            space.aliases |= dict.fromkeys(re.findall(r"\w+", unpacked[1]), "")
    space.is_listed = bool(listing)
    for statement in listing:
        names = {it.text(): line_of(it) for it in nodes(statement, ["string_content"])}
        space.offered |= names
        space.listed |= names.keys()


def _script_statement(space: Namespace, node: SgNode) -> None:
    module, line, text = field_text(node, "source")[1:-1], line_of(node), node.text()
    exporting = node.kind() == "export_statement"
    if exporting or node.kind() == "import_statement":
        for name, bound in _script_bindings(node):
            if module:
                space.links[bound] = Link(module, name, line)
            elif name != bound:
                space.aliases[bound] = name
            space.offered |= {bound: line} if exporting else {}
        if re.match(r"export\s+(type\s+)?\*\s*from", text):
            space.stars.append(Link(module, "*", line))
    elif assigned := re.match(r"(?:module\.)?exports(?:\.(\w+))?\s*=\s*(\w*)", text):
        members = [] if assigned[1] else parts(parts(node)[0].field("right"))
        keys = [field_text(it, "key") or field_text(it, "name") or it.text() for it in members]
        for name in [assigned[1]] if assigned[1] else [] if assigned[2] else keys:
            space.offered[name] = line
            space.aliases.setdefault(name, "")


def _script_bindings(node: SgNode) -> list[tuple[str, str]]:
    """Each name that an import or export takes, and the name that it gives it."""
    text, declared = node.text(), node.field("declaration")
    if re.match(r"(@.*\s)*export\s+default\b", text):
        return [
            (field_text(declared, "name") if declared else field_text(node, "value"), "default")
        ]
    if declared:
        declared = parts(declared)[0] if declared.kind() == "ambient_declaration" else declared
        named = [declared] if declared.field("name") else parts(declared)
        return [
            (name, name) for it in named for name in re.findall(r"[\w$]+", field_text(it, "name"))
        ]
    if node.field("value"):
        return []
    kind = "export_specifier" if node.kind() == "export_statement" else "import_specifier"
    return [
        *(("", name) for name in re.findall(r"\*\s*as\s+([\w$]+)", text)),
        *(("default", name) for name in re.findall(r"^import\s+([\w$]+)\s*(?:,|from)", text)),
        *(
            (field_text(it, "name"), field_text(it, "alias") or field_text(it, "name"))
            for it in nodes(node, [kind])
        ),
    ]


class Modules:
    """Follows names from module to module in one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def namespace(self, path: str) -> Namespace:
        code = source(self.tree, path)
        return namespace(path, code) if code else Namespace()

    def target(self, path: str, link: Link) -> str:
        """The file that a link leads to; empty if it is not one of the project's."""
        edges = import_graph(self.tree).imports.get(path, ())
        return next((edge.target for edge in edges if edge.name == link.reference), "")

    def offered(self, path: str, seen: tuple[str, ...] = ()) -> dict[str, int]:
        """A module's public names, with those that it passes on by `*`."""
        space = self.namespace(path)
        found = dict(space.offered)
        passes_on = not path.endswith(".py") or (_SHOP_WINDOW.search(path) and not space.is_listed)
        for star in space.stars if passes_on and path not in seen else ():
            names = self.offered(self.target(path, star), (*seen, path)).keys() - {"default"}
            found = dict.fromkeys(sorted(names), star.line) | found
        return found

    def serves_lazily(self, path: str, name: str) -> bool:
        """Whether a module's `__getattr__` may give this name."""
        has_hook = "__getattr__" in self.namespace(path).defined
        return has_hook and bool(re.search(rf"""["']{re.escape(name)}["']""", self.tree.text(path)))

    def lookup(self, path: str, name: str, depth: int = 12) -> list[Definition] | None:
        """A name's definitions: None if it is unbound, and none if they are out of our sight."""
        space = self.namespace(path)
        if not depth:
            return None
        if local := space.aliases.get(name):
            return self.lookup(path, local, depth - 1) or space.defined.get(name, [])
        if name in space.defined or name in space.aliases:
            return space.defined.get(name, [])
        if link := space.links.get(name):
            return self.lookup(self.target(path, link), link.original, depth - 1) or []
        for star in space.stars:
            target = self.target(path, star)
            there = self.namespace(target)
            hidden = (there.is_listed and name not in there.offered) or name.startswith("_")
            if not hidden and (found := self.lookup(target, name, depth - 1)) is not None:
                return found
        return None
