"""The parameters of a function."""

import re
from dataclasses import dataclass
from typing import Literal

from ast_grep_py import SgNode

from haltwright.source.grammar import parts
from haltwright.source.syntax import field_text

Passing = Literal["position", "either", "keyword", "rest", "keywords"]


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    default: SgNode | None = None
    optional: bool = False
    type: str = ""


def parameters(function: SgNode) -> list[Parameter]:
    if single := function.field("parameter"):
        return [Parameter(single.text(), "position")]
    listed = parts(function.field("parameters"))
    if function.kind() in ("function_definition", "lambda"):
        return _python(listed)
    return [parameter for node in listed for parameter in _positional(node)]


def _python(listed: list[SgNode]) -> list[Parameter]:
    kinds = [node.kind() for node in listed]
    passing: Passing = "position" if "positional_separator" in kinds else "either"
    found = []
    for node in listed:
        written = re.match(r"([*/]*)\s*(\w*)", node.text())
        sign, name = written.groups() if written else ("", "")
        if not sign:
            default = node.field("value")
            found.append(Parameter(name, passing, default, default is not None))
            continue
        passing = "either" if sign == "/" else "keyword"
        if name:
            found.append(Parameter(name, "rest" if sign == "*" else "keywords", optional=True))
    return found


def _positional(node: SgNode) -> list[Parameter]:
    default = node.field("value") or node.field("right")
    # Go lets several names share a type.
    names = node.field_children("name") or [node.field("pattern") or node.field("left") or node]
    is_rest = bool(re.match(r"[^={\[]*\.\.\.", node.text()))
    return [
        Parameter(
            name.text().rpartition(" ")[2].lstrip(".&") if name.text()[:1] not in "{[" else "{}",
            "rest" if is_rest else "position",
            default,
            is_rest or default is not None or node.kind() == "optional_parameter",
            field_text(node, "type").lstrip(": "),
        )
        for name in names
    ]
