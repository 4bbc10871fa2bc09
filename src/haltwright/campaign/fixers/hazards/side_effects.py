"""Finds the side effects of loading a module: registering, patching or configuring."""

import functools
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.campaign.fixers.hazards.project import (
    IMPORTS,
    Import,
    Project,
    imports_in,
    is_standard,
    root_name,
    used_names,
)
from haltwright.model.text import one_line
from haltwright.source.grammar import parts
from haltwright.source.imports import import_graph
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.syntax import Source, field_text, nodes, source

_ACTIVE_BUILTINS = ("print", "exec", "open", "__import__")
_CHANGING_VERBS = ("register", "install", "patch", "set", "add", "signal")
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "__init_subclass__")
_SUBCLASS_HOOKS = r"__subclasses__|__init_subclass__|class \w+\((type|\w*\.?\w*Meta)\)"


@dataclass(frozen=True)
class Effect:
    path: str
    code: str
    subject: str  # what it acts on: a file of the project, or an outside package
    certain: bool  # an assignment or a bare call; a decorator or a base class only may register

    def __str__(self) -> str:
        first_line = self.code.partition("\n")[0]
        return f"{self.path} runs `{one_line(first_line, 60)}` as it loads"


def loaded_with(project: Project, path: str, importer: str) -> set[str]:
    """The project's files that run when `importer` imports this one.

    The importer and its packages are loading already, so an import of them runs nothing.
    """
    loading = {importer, *_packages_of(importer)}
    graph, found, waiting = import_graph(project.tree), set(), [path]
    while waiting:
        current = waiting.pop()
        if current in found or current in loading or current not in project.tree.files:
            continue
        found.add(current)
        waiting += [edge.target for edge in graph.imports.get(current, ()) if edge.kind == "load"]
        waiting += _packages_of(current)
    return found


def _packages_of(path: str) -> list[str]:
    return [posixpath.join(folder, "__init__.py") for folder in folders_above(path)]


@functools.lru_cache(maxsize=2048)
def effects_of(project: Project, path: str) -> list[Effect]:
    code = source(project.tree, path)
    return list(_Module(project, path, code).walk(code.root)) if code else []


def _called_as(function: SgNode) -> str:
    """A function's name, or its class's if it runs when the class is called or subclassed."""
    name = field_text(function, "name")
    classes = (node for node in function.ancestors() if node.kind() == "class_definition")
    owner = next(classes, None) if name in _CONSTRUCTORS else None
    return field_text(owner, "name") if owner else name


class _Module:
    """Walks one module for its effects."""

    def __init__(self, project: Project, path: str, code: Source) -> None:
        self._project, self._path, self._code = project, path, code
        self._imports = {imported.bound: imported for imported in imports_in(code.root)}
        self._unvisited: dict[str, list[SgNode]] = defaultdict(list)  # by the name that calls them
        for function in code.nodes("function_definition"):
            self._unvisited[_called_as(function)].append(function)
        self._aliases: dict[str, str] = {}  # `app` to `create` after `app = create()`

    def walk(self, node: SgNode) -> Iterator[Effect]:
        """Walk the code that runs on loading, and the module's own functions that it calls."""
        for child in parts(node):
            condition = field_text(child, "condition") if child.kind() == "if_statement" else ""
            never_runs = condition.endswith("TYPE_CHECKING") or condition.startswith("__name__ ==")
            if never_runs or child.kind() in ("function_definition", "lambda", "string"):
                continue
            yield from self._effects_at(child)
            yield from self.walk(child)

    def _effects_at(self, node: SgNode) -> Iterator[Effect]:
        match node.kind():
            case "assignment" | "augmented_assignment":
                yield from self._assignment(node)
            case "delete_statement":
                for target in nodes(node, ["attribute", "subscript"]):
                    yield from self._effect_on(target, node, certain=True)
            case "call" | "decorator":
                yield from self._call(node)
            case "class_definition":
                yield from self._subclass(node)
            case kind if kind in IMPORTS:
                yield from self._plugin_import(node)

    def _assignment(self, node: SgNode) -> Iterator[Effect]:
        target = parts(node)[0]
        if target.kind() == "identifier":
            origin = root_name(node.field("right"))
            self._aliases[target.text()] = self._aliases.get(origin, origin)
        if changed := nodes(target, ["attribute", "subscript"]):
            yield from self._effect_on(changed[0], node, certain=True)

    def _call(self, node: SgNode) -> Iterator[Effect]:
        callee, parent = parts(node)[0], node.parent()
        is_statement = bool(parent and parent.kind() == "expression_statement")
        name = callee.text().rpartition(".")[2]
        if root_name(callee) not in self._imports:
            yield from self._visit(name)
        if callee.text() in ("setattr", "delattr"):
            if arguments := parts(node.field("arguments")):
                yield from self._effect_on(arguments[0], node, certain=True)
        elif callee.text() in _ACTIVE_BUILTINS and is_statement:
            yield Effect(self._path, node.text(), "", certain=False)
        else:
            changes = is_statement or name.startswith(_CHANGING_VERBS)
            yield from self._effect_on(callee, node, certain=changes)

    def _visit(self, name: str) -> Iterator[Effect]:
        for function in self._unvisited.pop(name, []):
            # Inner functions count too: a decorator with arguments registers in one.
            for body in nodes(function, ["function_definition"]):
                yield from self.walk(body)

    def _subclass(self, node: SgNode) -> Iterator[Effect]:
        """A base may record its subclasses, as Django's models do."""
        for base in parts(node.field("superclasses")):
            is_metaclass = base.kind() == "keyword_argument"
            parent = parts(base)[-1] if is_metaclass else base
            yield from self._visit(parent.text())
            for effect in self._effect_on(parent, node):
                is_ours = effect.subject in self._project.tree.files
                if is_metaclass or not is_ours or self._may_record_subclasses(effect.subject):
                    yield effect

    def _may_record_subclasses(self, path: str) -> bool:
        edges = import_graph(self._project.tree).imports.get(path, ())
        foreign = any(not edge.target and not is_standard(edge.name) for edge in edges)
        return foreign or bool(self._project.search(_SUBCLASS_HOOKS))

    def _plugin_import(self, node: SgNode) -> Iterator[Effect]:
        for imported in imports_in(node):
            outside = not self._project.target(self._path, imported)
            unused = imported.bound not in used_names(self._code)
            if outside and unused and not is_standard(imported.module):
                yield Effect(self._path, node.text(), self._subject(imported), certain=False)

    def _effect_on(self, thing: SgNode, node: SgNode, *, certain: bool = False) -> Iterator[Effect]:
        """The effect of `node` on `thing`, if that came from another module."""
        name = root_name(thing)
        direct = self._imports.get(name)
        if imported := direct or self._imports.get(self._aliases.get(name, "")):
            subject = self._subject(imported)
            if certain or subject in self._project.tree.files or not is_standard(subject):
                yield Effect(self._path, node.text(), subject, certain and bool(direct))
        elif certain and name not in self._aliases and "*" in self._imports:
            yield Effect(self._path, node.text(), self._subject(self._imports["*"]), certain=False)

    def _subject(self, imported: Import) -> str:
        return self._project.target(self._path, imported) or imported.module.partition(".")[0]
