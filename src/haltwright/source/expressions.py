"""What small pieces of code amount to, in any language."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.source.grammar import Grammar, is_comment, parts
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import tokens, words

_BLOCKS = ("block", "statement_block", "statement_list", "constructor_body")
_TRUE, _FALSE = ("True", "true", "1"), ("False", "false", "0", "None", "null")
_JUMPS = re.compile(r"(return|raise|throw)\b|(todo|unimplemented)!")


def callee(call: SgNode, grammar: Grammar) -> str:
    """What a call names, as in `self.check` or `panic`."""
    names = [field_text(call, field) for field in grammar.callee if call.field(field)]
    return "".join(".".join(names).split())


def last_name(dotted: str) -> str:
    return re.split(r"\.|::", dotted)[-1]


def literal(node: SgNode, grammar: Grammar) -> str:
    """A string or a number, spelled one way. A string starts with a quote."""
    if node.kind() in grammar.strings:
        texts = (word[1:] for word in words(tokens(node)) if word.startswith('"'))
        return '"' + "".join(texts).strip("'")
    number = re.sub(r"_|(?<=[\d.])([iuf](\d+|size)|[lLfFdn])$", "", node.text())
    try:
        return f"{float(number):.15g}"
    except ValueError:
        return number


def literals(root: SgNode | None, grammar: Grammar) -> list[str]:
    found = nodes(root, (*grammar.strings, *grammar.numbers)) if root else []
    return [literal(node, grammar) for node in found if not is_docstring(node)]


def is_docstring(node: SgNode) -> bool:
    parent = node.parent()
    return bool(parent and is_comment(parent))


def statements(body: SgNode | None) -> Iterator[SgNode]:
    """The statements of a block that can be reached. An expression is its own only statement."""
    for node in parts(body) if body and body.kind() in _BLOCKS else filter(None, [body]):
        branch = node.field("consequence") if node.kind() == "if_statement" else None
        always = branch and truth(node.field("condition"))
        if always is False and not node.field("alternative"):
            continue
        for inner in (
            statements(branch if always else node) if always or _is_block(node) else [node]
        ):
            yield inner
            if _JUMPS.match(inner.text()):
                return


def _is_block(node: SgNode) -> bool:
    return node.kind() in _BLOCKS


def truth(node: SgNode | None) -> bool | None:
    """The value of a condition that cannot vary."""
    if node is None:
        return None
    if node.kind() == "parenthesized_expression":
        return truth(next(iter(parts(node)), None))
    if node.text() in (*_TRUE, *_FALSE):
        return node.text() in _TRUE
    operator = field_text(node, "operator")
    if operator in ("and", "&&", "or", "||"):
        deciding = operator in ("or", "||")
        return deciding if deciding in map(truth, parts(node)) else None
    return None


def is_dead(node: SgNode, within: SgNode) -> bool:
    """Whether a constant condition or an earlier jump keeps a node from ever running."""
    for parent in node.ancestors():
        if parent.field("consequence") == node and truth(parent.field("condition")) is False:
            return True
        if _is_block(parent) and any(_JUMPS.match(it.text()) for it in node.prev_all()):
            return True
        if parent == within:
            break
        node = parent
    return False
