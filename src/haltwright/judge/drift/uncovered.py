"""The changed lines of Python functions that no test runs."""

import difflib
from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import watched
from haltwright.judge.drift.functions import Edited, edited_functions
from haltwright.judge.rules import Breach
from haltwright.model.text import short_list
from haltwright.source.definitions import Definition
from haltwright.source.grammar import parts
from haltwright.source.syntax import line_of, nodes
from haltwright.source.tokens import Tokens, tokens

# These leave no trace when they run.
_SILENT = ("pass", "...", "global", "nonlocal", "try", "else", "finally")

Statement = tuple[Tokens, range]  # a simple statement or a block's header, and its lines


def uncovered_breaches(meter: Meter, change: Change) -> Iterator[Breach]:
    functions = [it for it in edited_functions(change) if it.is_python and not it.is_identical]
    if not functions:
        return
    seen = watched(meter, change.head, {it.key: it.new for it in functions}, lines=True)
    for it in functions:
        if missed := [span[0] for span in _changed(it) if seen.lines[it.key].isdisjoint(span)]:
            what = (
                f"No test runs what changed in `{it.new.name}`: "
                f"line {short_list(map(str, missed), 8)}."
            )
            yield Breach(what, it.new.path, missed[0], subject=it.new.name)


def _changed(it: Edited) -> list[range]:
    old, new = _statements(it.old) if it.old else [], _statements(it.new)
    matcher = difflib.SequenceMatcher(None, [s[0] for s in old], [s[0] for s in new], False)
    edits = (code for code in matcher.get_opcodes() if code[0] != "equal")
    return [span for *_, start, end in edits for _, span in new[start:end]]


def _statements(function: Definition) -> list[Statement]:
    found = []
    clauses = nodes(function.node, ["elif_clause", "except_clause"])
    blocks = nodes(function.node, ["block"])
    for node in [*clauses, *(each for block in blocks for each in parts(block))]:
        header = []
        for child in node.children():
            if child.kind() in (":", "block", "function_definition", "class_definition"):
                break
            header.append(child)
        if header and header[0].text() not in _SILENT:
            span = range(line_of(node), header[-1].range().end.line + 2)
            found.append((tuple(token for child in header for token in tokens(child)), span))
    return sorted(found, key=lambda statement: statement[1].start)
