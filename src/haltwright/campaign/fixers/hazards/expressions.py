"""Rewritten expressions that give the same result only for some values."""

import re

from ast_grep_py import SgNode

from haltwright.campaign.fixers.hazards.project import Project, callees
from haltwright.campaign.fixers.sites import Site
from haltwright.source.expressions import last_name
from haltwright.source.grammar import parts
from haltwright.source.syntax import Source, field_text, nodes

_LITERALS = ("string", "integer", "float", "true", "false", "none")
_PURE_CALLS = (
    "len", "isinstance", "issubclass", "hasattr", "callable", "type", "bool", "str", "getattr",
    "startswith", "endswith", "lower", "upper", "strip", "isdigit", "items", "keys", "values",
)  # fmt: skip
_GIVE_PAIRS = ("items", "iteritems", "zip", "enumerate")
_GIVE_TUPLES = ("tuple", "groups", "partition", "rpartition", "divmod", "fetchone", "unpack")
_TUPLE_ATTRIBUTES = ("args", "shape")
_ARRAY_LIBRARIES = r"(?m)^\s*(import|from) (numpy|pandas|polars|torch|jax|sqlalchemy|sympy)\b"
_READS_ANNOTATIONS = r"\b(pydantic|fastapi|typer|cattrs|msgspec|get_type_hints)\b"


def _impure_call(*places: SgNode | None) -> str | None:
    found = (callee for place in places for callee in callees(place))
    return next((callee for callee in found if last_name(callee) not in _PURE_CALLS), None)


def merged_calls(site: Site, project: Project) -> str | None:
    is_key = site.rule in ("F601", "F602")
    callee = _impure_call(site.enclosing("pair") if is_key else site.node)
    return f"`{callee}` would be called fewer times" if callee else None


def skipped_calls(site: Site, project: Project) -> str | None:
    """`any` and `all` stop a generator early, where a list was built in full."""
    comprehensions = nodes(site.node, ["list_comprehension", "set_comprehension"])
    if not comprehensions:
        return None
    outermost = comprehensions[0]
    callee = _impure_call(outermost.field("body"), *nodes(outermost, ["if_clause"]))
    return f"`{callee}` would no longer be called for every item" if callee else None


def reordered_operands(site: Site, project: Project) -> str | None:
    callee = _impure_call(site.node)
    return f"a comparison may move ahead of the call to `{callee}`" if callee else None


def eager_default(site: Site, project: Project) -> str | None:
    replacement = Source(site.new_text.encode(), site.code.language)
    lookup = replacement.root.find(pattern="$_.get($_, $DEFAULT)")
    if lookup and nodes(lookup["DEFAULT"], ["attribute", "subscript"]):
        return f"`{lookup['DEFAULT'].text()}` would be evaluated even when the key is there"
    return None


def nested_prefixes(site: Site, project: Project) -> str | None:
    for arguments in nodes(site.node, ["argument_list"]):
        if any(argument.kind() not in (*_LITERALS, "tuple") for argument in parts(arguments)):
            return "an argument may itself be a tuple, which cannot stand inside another"
    return None


def order_of_ties(site: Site, project: Project) -> str | None:
    outermost = callees(site.node)[:2]
    if len(outermost) == 2 and set(outermost) <= {"sorted", "reversed"}:
        return "items that compare equal would come out in another order"
    return None


def dict_of_mapping(site: Site, project: Project) -> str | None:
    if site.node.kind() != "dictionary_comprehension":
        return None
    iterable = nodes(site.node, ["for_in_clause"])[0].field("right")
    if iterable and last_name(field_text(iterable, "function")) in _GIVE_PAIRS:
        return None
    return "if it loops over a mapping, `dict()` would copy that instead of unpacking its keys"


def overloaded_comparison(site: Site, project: Project) -> str | None:
    """The fix assumes that a comparison gives a bool, and that `!=` is the opposite of `==`."""
    comparison = site.node.find(kind="comparison_operator")
    if not comparison or {"is", "in"} & set(comparison.text().split()):
        return None
    if library := re.search(_ARRAY_LIBRARIES, site.code.text):
        return f"a comparison of {library[2]}'s values gives no bool"
    has_literal = any(operand.kind() in _LITERALS for operand in parts(comparison))
    if not has_literal and (path := project.search(r"def __(eq|ne|lt|le|gt|ge)__")):
        return f"{path} defines its own comparisons, which need not give opposite bools"
    return None


def evaluated_annotation(site: Site, project: Project) -> str | None:
    if site.unsafe and (path := project.search(_READS_ANNOTATIONS)):
        return f"{path} may evaluate annotations, and the oldest Python cannot evaluate this one"
    return None


def delegated_generator(site: Site, project: Project) -> str | None:
    """`yield from` passes `send`, `throw` and `close` on to the iterable, and a loop does not."""
    function, iterable = site.enclosing("function_definition"), site.node.field("right")
    if not function or not iterable:
        return None
    name = field_text(function, "name")
    if path := project.search(rf"(?s)(\w+) = [\w.]*\b{name}\(.*\b\1\.(send|throw)\("):
        return f"{path} sends into this generator, and `yield from` would pass that on"
    parameters = {node.text() for node in nodes(parts(function)[1], ["identifier"])}
    if iterable.text() in parameters or iterable.kind() == "attribute":
        return f"stopping early would close `{iterable.text()}`, if it is a file or a generator"
    return None


def percent_format(site: Site, project: Project) -> str | None:
    operation = site.enclosing("binary_operator")
    if not operation:
        return None
    template, operand = parts(operation)
    if re.search(r"%(\(\w+\))?\.\d+s", template.text()):
        return "`%.Ns` cuts any value's text, and `format` would round a number or refuse it"
    is_unpacked = ".format(*" in site.new_text
    if operand.kind() not in ("tuple", "dictionary") and not is_unpacked:
        scope = site.enclosing("function_definition") or site.code.root
        if _is_tuple(operand) or _holds_tuple(operand.text(), scope, site.code.root):
            return f"`{operand.text()[:40]}` may be a tuple, which only `%` unpacks"
    return None


def _is_tuple(value: SgNode) -> bool:
    if value.kind() == "attribute":
        return field_text(value, "attribute") in _TUPLE_ATTRIBUTES
    if value.kind() == "call":
        return last_name(field_text(value, "function")) in _GIVE_TUPLES
    return value.kind() in ("tuple", "expression_list")


def _holds_tuple(name: str, scope: SgNode, module: SgNode) -> bool:
    """Whether the code shows that a variable can be a tuple."""
    quoted = re.escape(name)
    if re.search(rf"\b{quoted}: *[\w.]*[tT]uple|isinstance\({quoted}, .*tuple", scope.text()):
        return True
    if any(splat.text() == f"*{name}" for splat in nodes(scope, ["list_splat_pattern"])):
        return True
    for binding in nodes(module, ["assignment", "default_parameter"]):
        target, *_, value = parts(binding)
        if target.text() == name and _is_tuple(value):
            owners = [
                outer.range()
                for outer in binding.ancestors()
                if outer.kind() == "function_definition"
            ]
            if not owners or scope.range() in owners or "." in name:
                return True
    return False


def half_renumbered(site: Site, project: Project) -> str | None:
    """Ruff edits the template as text, and can miss a field."""
    if re.search(r"\{\d", site.new_text):
        return "a field would keep its number, and `format` refuses a mix of both kinds"
    return None


def reordered_arguments(site: Site, project: Project) -> str | None:
    """Ruff moves the arguments of `format` into the order of their fields."""
    calls = nodes(site.node.field("arguments") or site.node, ["call"])
    places = [site.new_text.find(call.text()) for call in calls if _impure_call(call)]
    return "calls would be made in another order" if places != sorted(places) else None
