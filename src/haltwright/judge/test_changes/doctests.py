"""Follows Python's doctests through a change. They live in product code, so they move with it."""

import ast
import posixpath
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from haltwright.judge.change import Change
from haltwright.model.measurement import Case
from haltwright.source import data_formats
from haltwright.source.moves import Place, module_name
from haltwright.system.text import normalize_newlines
from haltwright.system.tree import Tree

if TYPE_CHECKING:
    from doctest import Example

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def doctest_place(tree: Tree, case: Case) -> Place | None:
    """The file and the definition that a doctest documents. A whole file's has no name."""
    dotted = case.id.partition("::")[2]
    if not case.path.endswith(".py"):
        return (case.path, "") if dotted and dotted == posixpath.basename(case.path) else None
    if not all(part.isidentifier() for part in dotted.split(".")):
        return None
    # How much of its package the runner puts before a module's name depends on the import mode.
    module = module_name(tree, case.path)
    for name in (module, module.rpartition(".")[2]):
        if f".{name}." in f".{dotted}.":
            return case.path, f".{dotted}.".partition(f".{name}.")[2].removesuffix(".")
    return None


def moved_place(change: Change, old: Case) -> Place | None:
    """Where one of the base's doctests should now be."""
    place = doctest_place(change.base, old)
    if place is None:
        return None
    path, name = place
    if name:
        return change.moves.places.get(place)
    package = f"{path.removesuffix('.py')}/__init__.py"
    return (package if package in change.head.files else change.new_path(path)), ""


def lost_example(change: Change, old: Case, new: Case, rename: Callable[[str], str]) -> str | None:
    """The first example of a doctest that its successor no longer has, as it was written."""
    before, after = _examples(change.base, old), _examples(change.head, new)
    kept = Counter(_meaning(example, rename) for example in after)
    for example in before:
        meaning = _meaning(example, rename)
        if meaning and not kept[meaning]:
            return example.source.strip()
        kept[meaning] -= 1
    return None


def _examples(tree: Tree, case: Case) -> list["Example"]:
    from doctest import DocTestParser  # slow to import, and most projects have no doctest

    place = doctest_place(tree, case)
    if place is None:
        return []
    text = normalize_newlines(tree.text(case.path))
    texts = _docstrings(text, place[1]) if case.path.endswith(".py") else [text]
    try:
        return [found for text in texts for found in DocTestParser().get_examples(text)]
    except ValueError:  # the runner cannot read it either, and says so
        return []


def _docstrings(code: str, name: str) -> list[str]:
    """The docstrings of a qualified name. Each branch of an `if` may define it."""
    module = data_formats.python(code)
    found: list[ast.Module | _Definition] = [module] if module else []
    for part in filter(None, name.split(".")):
        found = [inner for node in found for inner in _members(node) if inner.name == part]
    return [ast.get_docstring(node) or "" for node in found]


def _members(node: ast.AST) -> list[_Definition]:
    members = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Definition):
            members.append(child)
        elif not isinstance(child, ast.expr):
            members += _members(child)
    return members


def _meaning(example: "Example", rename: Callable[[str], str]) -> str:
    """What an example runs and expects, whatever its layout. An import asks nothing."""
    source = rename(example.source)
    if code := data_formats.python(source):
        if all(isinstance(node, ast.Import | ast.ImportFrom) for node in code.body):
            return ""
        source = ast.dump(code)
    return f"{source}\n{rename(example.want)}\n{sorted(example.options.items())}"
