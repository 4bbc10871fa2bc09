"""Compares two OpenAPI specs (2, 3.0 or 3.1) by what they say about requests and responses."""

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
    classes = _equivalence_classes([*old.nodes, *new.nodes])
    queue: deque[tuple[Node, Node, tuple[str, ...]]] = deque([(old.root, new.root, ())])
    seen = set()
    while queue:
        before, after, keys = queue.popleft()
        if classes[before] == classes[after] or (before, after) in seen:
            continue
        seen.add((before, after))
        gone, added = _unmatched(before, after, classes), _unmatched(after, before, classes)
        if len(gone) == len(added) and not any(member.text for member in (*gone, *added)):
            # These objects were probably edited, so look inside them.
            queue += [(was, now, keys) for was, now in zip(gone, added, strict=True)]
            gone = added = []
        shared = [key for key in before.fields if key in after.fields]
        queue += [(before.fields[key], after.fields[key], (*keys, key)) for key in shared]
        where = " > ".join(key for key in keys if key != "paths") or "The spec"
        for node, what in _describe(before, after, gone, added):
            yield Difference(node.entry.path, new.documents.line(node.entry), f"{where} {what}.")


def _describe(
    before: Node, after: Node, gone: list[Node], added: list[Node]
) -> Iterator[tuple[Node, str]]:
    """Each direct difference between two nodes, with the node at which to report it."""
    if before.text != after.text:
        yield after, f"changed from {_excerpt(before)} to {_excerpt(after)}"
        return
    yield from ((after, f"lost `{key}`") for key in before.fields if key not in after.fields)
    for key, child in after.fields.items():
        if key not in before.fields:
            yield child, f"gained `{key}`"
    yield from ((after, f"lost {_excerpt(member)}") for member in gone)
    yield from ((after, f"gained {_excerpt(member)}") for member in added)


def _excerpt(node: Node) -> str:
    return one_line(node.text or str(node.entry.value), 80)


def _unmatched(node: Node, other: Node, classes: dict[Node, int]) -> list[Node]:
    theirs = {classes[member] for member in other.members}
    return [member for member in node.members if classes[member] not in theirs]


def _equivalence_classes(nodes: list[Node]) -> dict[Node, int]:
    """Number the nodes, equally if they mean the same. Partition refinement copes with cycles."""
    parents = defaultdict(list)
    for node in nodes:
        for child in (*node.fields.values(), *node.members):
            parents[child].append(node)
    classes, sizes = dict.fromkeys(nodes, 0), [len(nodes)]
    to_check = set(nodes)
    while to_check:
        groups, to_check = _group_by_children(to_check, classes), set()
        for group in sorted(groups, key=len):
            number = classes[group[0]]
            if len(group) < sizes[number]:  # the last group of a class keeps its number
                sizes[number] -= len(group)
                classes |= dict.fromkeys(group, len(sizes))
                sizes.append(len(group))
                to_check.update(parent for node in group for parent in parents[node])
    return classes


def _group_by_children(nodes: set[Node], classes: dict[Node, int]) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        fields = frozenset((key, classes[child]) for key, child in node.fields.items())
        members = frozenset(classes[member] for member in node.members)
        groups[classes[node], node.text, fields, members].append(node)
    return list(groups.values())
