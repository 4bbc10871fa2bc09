"""Reads the dependencies that a plan draws as a Mermaid graph."""

import itertools
import re
from collections.abc import Iterator

from haltwright.plans.entry import Entry
from haltwright.plans.outline import Label

_HEADER = re.compile(r"\s*(?:graph|flowchart)\b")
_CAPTION = re.compile(r"(?<![\w.])([\w.]++)[\[({]++\"?(.{0,500}?)\"?[\])}]+")
_ARROW = re.compile(r"(?<![-=.])[-=.]{2,}+>(?:\|[^|]*+\|)?")


def add_edges(diagram: str, entries: list[Entry]) -> None:
    """Add each arrow between two tasks as a dependency. Other nodes may show the architecture."""
    by_id = {entry.id: entry for entry in entries if entry.id}
    for tail, head in _arrows(diagram):
        if tail in by_id and head in by_id:
            declared = by_id[head].fields
            declared["depends"] = f"{declared.get('depends', '')}\n{tail}"


def _arrows(diagram: str) -> Iterator[tuple[str, str]]:
    if not (header := _HEADER.match(diagram)):
        return
    graph = diagram[header.end() :]
    ids = {node: Label.of(caption).id or node for node, caption in _CAPTION.findall(graph)}
    for chain in re.split(r"[\n;]", _CAPTION.sub(r"\1", graph)):
        ranks = []
        for rank in _ARROW.split(chain):
            ranks.append([ids.get(node, node) for node in map(str.strip, rank.split("&"))])
        for tails, heads in itertools.pairwise(ranks):
            yield from itertools.product(tails, heads)
