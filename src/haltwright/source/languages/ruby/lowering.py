"""How Ruby's syntax becomes terms. A block is a function that is passed as the last argument."""

import functools
import re

from ast_grep_py import SgNode

from haltwright.source.languages.ruby.imports import is_require
from haltwright.source.syntax import field_text
from haltwright.source.testcode import lowering as rules
from haltwright.source.testcode.lowering import Lowering, block_of
from haltwright.source.testcode.terms import NOTHING, TRUE, Term, call, list_of, op, string
from haltwright.source.testcode.values import concatenate

TEST_CALLS = ("it", "specify", "example", "scenario", "xit", "xspecify", "xexample", "fit")
SUITE_CALLS = ("describe", "context", "feature", "xdescribe", "xcontext", "fdescribe", "fcontext")
_SCOPES = ("program", "class", "module", "method", "singleton_method")
_BLOCKS = ("block", "do_block", "lambda")
_CLAUSES = ("rescue", "else", "ensure")
_SELF = Term("name", "self")
_BLOCK = Term("name", "&")  # the parameter that holds the block which a method was given


@functools.lru_cache(maxsize=1024)
def _variables(scope: SgNode) -> set[str]:
    """The local variables that a method or a block binds, without those of the blocks inside it."""
    found: set[str] = set()
    stack = scope.children()
    while stack:
        node = stack.pop()
        target = node.field("left") if node.kind().endswith("assignment") else None
        if node.kind() == "for":
            target = node.field("pattern")
        elif node.kind().endswith(("parameters", "exception_variable")):
            target = node
        if target and target.kind() not in ("call", "element_reference"):
            found.update(name.text() for name in target.find_all(kind="identifier"))
        if node.kind() not in (*_SCOPES, *_BLOCKS):
            stack += node.children()
    return found


def _identifier(_lower: Lowering, node: SgNode) -> Term:
    """A name that is no local variable is a call."""
    name = Term("name", node.text())
    for scope in node.ancestors():
        if scope.kind() in (*_SCOPES, *_BLOCKS) and name.text in _variables(scope):
            return name
        if scope.kind() in _SCOPES:
            break
    if name.text == "is_expected":
        return call(Term("name", "expect"), call(Term("name", "subject")))
    return Term("call", "", [name], node)


def _instance_variable(_lower: Lowering, node: SgNode) -> Term:
    return Term("member", node.text(), [_SELF])


def _constant(_lower: Lowering, node: SgNode) -> Term:
    """`Shop::Cart` is `Cart` wherever it lives."""
    return Term("name", node.text().rpartition("::")[2])


def _symbol(_lower: Lowering, node: SgNode) -> Term:
    return string(f":{node.text().lstrip(':')}")


def _string(lower: Lowering, node: SgNode) -> Term:
    pieces = [
        rules.unwrap(lower, child) if child.kind() == "interpolation" else string(child.text())
        for child in lower.children(node)
        if child.kind() != "heredoc_end"
    ]
    is_literal = not lower.children(node, "interpolation")
    return concatenate(pieces) if is_literal else Term("template", "", pieces)


def _heredoc(lower: Lowering, node: SgNode) -> Term:
    """The grammar puts a heredoc's text after the statement in which it begins."""
    root = node.ancestors()[-1]
    beginnings, bodies = (root.find_all(kind=f"heredoc_{part}") for part in ("beginning", "body"))
    body = dict(zip(beginnings, bodies, strict=False)).get(node)
    return _string(lower, body) if body else NOTHING


def _pair(lower: Lowering, node: SgNode) -> Term:
    pair = rules.pair(lower, node)
    return Term("pair", pair.text.removeprefix(":"), pair.parts)


def _index(lower: Lowering, node: SgNode) -> Term:
    owner, key, *_ = *rules.index(lower, node).parts, NOTHING
    return Term("index", "", [owner, string(key.string.removeprefix(":")) if key.string else key])


def _function(lower: Lowering, node: SgNode, name: str = "") -> Term:
    parameters, prologue = [], []
    for parameter in lower.children(node.field("parameters")):
        target, default = lower(parameter.field("name") or parameter), parameter.field("value")
        if parameter.kind() == "block_parameter":
            prologue.append(Term("assign", "", [target, _BLOCK]))
            continue
        if "splat" in parameter.kind():
            target = Term("spread", "", [target])
        parameters.append(Term("assign", "", [target, lower(default)]) if default else target)
    body = node.field("body")
    body = body.field("body") if body and node.kind() == "lambda" else body
    if prologue or (node.kind().endswith("method") and node.find(kind="yield")):
        parameters.append(_BLOCK)
    parts = [list_of(parameters), block_of([*prologue, lower(body)]), list_of([])]
    return Term("function", name or field_text(node, "name"), parts, node)


def _call(lower: Lowering, node: SgNode) -> Term:
    name, receiver, block = field_text(node, "method"), node.field("receiver"), node.field("block")
    arguments = lower.parts(node.field("arguments"))
    if is_require(node):
        return NOTHING
    if receiver and receiver.text() != "RSpec":
        return _method_call(lower, node, lower(receiver), arguments)
    if name in ("raise", "fail"):
        return Term("throw", "", arguments[:1], node)
    if name in ("private", "public", "protected") and arguments:
        return block_of(arguments)
    title = (arguments[0].string or "") if arguments else ""
    if block and name in ("let", "let!", "subject"):
        return _function(lower, block, title.removeprefix(":") or name)
    if block and name == "test" and title:  # as Rails names the method that it defines
        return _function(lower, block, "test_" + re.sub(r"\s+", "_", title))
    if name in (*TEST_CALLS, *SUITE_CALLS):
        arguments = _title_and_metadata(arguments)
    elif block:
        # By name for a helper of the tests' own, whose other parameters may be optional.
        arguments.append(Term("pair", _BLOCK.text, [_function(lower, block)]))
    blocks = [_function(lower, block)] if block else []
    return Term("call", "", call(Term("name", name), *arguments, *blocks).parts, node)


def _yield(lower: Lowering, node: SgNode) -> Term:
    return call(_BLOCK, *(value for given in lower.children(node) for value in lower.parts(given)))


def _method_call(lower: Lowering, node: SgNode, receiver: Term, arguments: list[Term]) -> Term:
    name, block = field_text(node, "method"), node.field("block")
    blocks = [_function(lower, block)] if block else []
    if name == "freeze":
        return receiver
    if (
        name == "call" and receiver.kind == "name" and receiver.text.islower()
    ):  # a block or a lambda
        return call(receiver, *arguments)
    if name == "and_call_original":  # so the method is watched, and not replaced
        return receiver.rename(lambda word: "have_received" if word == "receive" else word)
    if name in ("each", "each_pair") and blocks and blocks[0].parts[0].parts:
        parameters, body, _ = blocks[0].parts
        target = parameters if len(parameters.parts) > 1 else parameters.parts[0]
        return Term("for", "", [target, op("each", receiver), body], node)
    return Term("call", "", call(Term("member", name, [receiver]), *arguments, *blocks).parts, node)


def _title_and_metadata(arguments: list[Term]) -> list[Term]:
    """Of `describe Cart, :slow`: the title "Cart", and `slow: true`."""
    found = []
    for position, argument in enumerate(arguments):
        if argument.kind == "name":
            argument = string(argument.text)
        elif position and (argument.string or "").startswith(":"):
            argument = Term("pair", argument.text[2:], [TRUE])
        found.append(argument)
    return found


def _conditional(lower: Lowering, node: SgNode) -> Term:
    condition = lower(node.field("condition"))
    if node.kind().startswith("unless"):
        condition = op("not", condition)
    then = block_of([lower(node.field("consequence") or node.field("body"))])
    return Term("if", "", [condition, then, block_of([lower(node.field("alternative"))])], node)


def _body(lower: Lowering, node: SgNode) -> Term:
    """A sequence of statements, which may end in `rescue`, `else` and `ensure`."""
    body = block_of(lower(child) for child in lower.children(node) if child.kind() not in _CLAUSES)
    if not lower.children(node, *_CLAUSES):
        return body
    catches = []
    for clause in lower.children(node, "rescue"):
        types, error = list_of(lower.parts(clause.field("exceptions"))), clause.field("variable")
        catches.append(Term("catch", "", [types, lower(clause.field("body")), lower(error)]))
    otherwise = block_of(lower.parts(node, "else"))
    return rules.try_of(node, body, catches, otherwise, lower.parts(node, "ensure"))


def _module(lower: Lowering, node: SgNode) -> Term:
    """A module only qualifies names, which are compared without their qualifiers."""
    return lower(node.field("body"))


def _jump(lower: Lowering, node: SgNode) -> Term:
    values = [value for given in lower.children(node) for value in lower.parts(given)]
    return Term("continue" if node.kind() == "next" else node.kind(), "", values[:1], node)


LOWERING = Lowering(
    {
        rules.unwrap: "parenthesized_statements exception_variable in block_argument",
        rules.number: "integer float",
        rules.constant: "regex",
        _string: "string bare_string",
        _heredoc: "heredoc_beginning",
        _symbol: "simple_symbol hash_key_symbol bare_symbol",
        _identifier: "identifier",
        _instance_variable: "instance_variable",
        _constant: "constant scope_resolution",
        rules.collection: "array hash string_array symbol_array left_assignment_list "
        "right_assignment_list destructured_parameter",
        _pair: "pair",
        _index: "element_reference",
        _call: "call",
        _yield: "yield",
        rules.operator: "binary unary",
        rules.as_kind("spread"): "splat_argument hash_splat_argument",
        rules.as_kind("maybe"): "conditional rescue_modifier",
        rules.block: "program block_body then else do ensure",
        _body: "body_statement begin",
        rules.assignment: "assignment operator_assignment",
        _conditional: "if unless elsif if_modifier unless_modifier",
        rules.loop: "for while until",
        _jump: "return next break",
        _function: "method singleton_method lambda",
        rules.class_: "class",
        _module: "module singleton_class",
    },
    ignored="empty_statement heredoc_body",
)
