"""Reads the commands of a noxfile from its syntax tree. The file is never run."""

import ast
import posixpath
import shlex
from collections.abc import Iterator, Mapping

from haltwright.checks.project_commands.script import PROJECT, UNKNOWN, Script
from haltwright.source.data_formats import python
from haltwright.system.tree import Tree

_NOXFILE = "noxfile.py"
_MOST_WORDS = 200

Names = Mapping[str, list[str]]


def scripts(tree: Tree) -> Iterator[Script]:
    module = python(tree.text(_NOXFILE)) or ast.Module([], [])
    constants: dict[str, list[str]] = {}
    for statement in module.body:
        constants |= _assigned(statement, constants)
    for function in module.body:
        if isinstance(function, ast.FunctionDef):
            yield from _session_scripts(function, dict(constants))


def _session_scripts(function: ast.FunctionDef, names: dict[str, list[str]]) -> Iterator[Script]:
    folder = PROJECT
    names |= {parameter.arg: [UNKNOWN] for parameter in function.args.args}
    nodes = [node for node in ast.walk(function) if isinstance(node, ast.stmt | ast.Call)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        names |= _assigned(node, names)
        match node:
            case ast.Call(ast.Attribute(attr="chdir" | "cd"), [destination]):
                folder = posixpath.join(folder, "".join(_words(destination, names)))
            case ast.Call(ast.Attribute(attr="run"), arguments):
                words = _words(ast.List(arguments), names)
                yield Script(_NOXFILE, shlex.join(words), folder)


def _assigned(node: ast.AST, names: Names) -> Names:
    """The name that a statement binds or extends, with its new words."""
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            return {name: _words(value, names)}
        case ast.AugAssign(ast.Name(name), ast.Add(), value) | ast.Call(
            ast.Attribute(ast.Name(name), "append" | "extend"), [value]
        ):
            return {name: _words(ast.List([ast.Name(name), value]), names)}
    return {}


def _words(node: ast.expr, names: Names, depth: int = 0) -> list[str]:
    """The strings that an expression gives when nox is run with no arguments."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.Name(name):
            return names.get(name, [UNKNOWN])
        case ast.Attribute(attr="posargs"):
            return []
        case ast.JoinedStr([ast.Constant(str(start)), *_]):  # keeps the name of `--flag={value}`
            return [start + UNKNOWN]
        case ast.List(parts) | ast.Tuple(parts):
            pass
        case ast.BinOp(left, ast.Add(), right) if not isinstance(left, ast.Constant):
            parts = [left, right]
        case (
            ast.Starred(value)
            | ast.BoolOp(ast.Or(), [ast.Attribute(attr="posargs"), value])
            | ast.IfExp(ast.Attribute(attr="posargs"), _, value)
        ):
            parts = [value]
        case _:
            return [UNKNOWN]
    if depth > _MOST_WORDS:
        return [UNKNOWN]
    words = [word for part in parts for word in _words(part, names, depth + 1)]
    return words if len(words) <= _MOST_WORDS else [UNKNOWN]
