"""OpenAPI 2, 3.0 and 3.1, compared by what they say about requests and responses."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from haltwright.model.text import one_line
from haltwright.source.openapi.graph import Node, SpecGraph


class Difference(NamedTuple):
    path: str
    line: int
    what: str


def differences(old: SpecGraph, new: SpecGraph) -> Iterator[Difference]:
    """A difference in a shared schema is given once, under the first operation that reaches it."""
    colours = _colours([*old.nodes, *new.nodes])
    waiting: deque[tuple[Node, Node, tuple[str, ...]]] = deque([(old.root, new.root, ())])
    seen = set()
    while waiting:
        before, after, trail = waiting.popleft()
        if colours[before] == colours[after] or (before, after) in seen:
            continue
        seen.add((before, after))
        gone, added = _unmatched(before, after, colours), _unmatched(after, before, colours)
        if len(gone) == len(added) and not any(each.text for each in (*gone, *added)):
            waiting += [(one, other, trail) for one, other in zip(gone, added, strict=True)]
            gone = added = []
        shared = [key for key in before.fields if key in after.fields]
        waiting += [(before.fields[key], after.fields[key], (*trail, key)) for key in shared]
        for node, what in _statements(before, after, gone, added):
            where = " > ".join(key for key in trail if key != "paths") or "The spec"
            yield Difference(node.spot.path, new.documents.line(node.spot), f"{where} {what}.")


def _statements(
    before: Node, after: Node, gone: list[Node], added: list[Node]
) -> Iterator[tuple[Node, str]]:
    if before.text != after.text:
        yield after, f"changed from {_shown(before)} to {_shown(after)}"
        return
    yield from ((after, f"lost `{key}`") for key in before.fields if key not in after.fields)
    yield from ((it, f"gained `{k}`") for k, it in after.fields.items() if k not in before.fields)
    yield from ((after, f"lost {_shown(each)}") for each in gone)
    yield from ((after, f"gained {_shown(each)}") for each in added)


def _shown(node: Node) -> str:
    return one_line(node.text or str(node.spot.value), 80)


def _unmatched(node: Node, other: Node, colours: dict[Node, int]) -> list[Node]:
    theirs = {colours[member] for member in other.members}
    return [member for member in node.members if colours[member] not in theirs]


def _colours(nodes: list[Node]) -> dict[Node, int]:
    """Numbers that are equal for nodes that unfold alike, found by splitting until none splits."""
    holders = defaultdict(list)
    for node in nodes:
        for each in (*node.fields.values(), *node.members):
            holders[each].append(node)
    colours, sizes = dict.fromkeys(nodes, 0), [len(nodes)]
    doubted = set(nodes)
    while doubted:
        groups, doubted = _by_looks(doubted, colours), set()
        for group in sorted(groups, key=len):
            colour = colours[group[0]]
            if len(group) < sizes[colour]:  # the last of a colour, and so the largest, keep it
                sizes[colour] -= len(group)
                colours |= dict.fromkeys(group, len(sizes))
                sizes.append(len(group))
                doubted.update(holder for node in group for holder in holders[node])
    return colours


def _by_looks(nodes: set[Node], colours: dict[Node, int]) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        fields = frozenset((key, colours[each]) for key, each in node.fields.items())
        members = frozenset(colours[each] for each in node.members)
        groups[colours[node], node.text, fields, members].append(node)
    return list(groups.values())
