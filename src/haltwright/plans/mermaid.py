"""Dependencies that a plan draws as a Mermaid graph."""

import itertools
import re

from haltwright.plans.entry import Entry
from haltwright.plans.outline import Label

_GRAPH = re.compile(r"^[ \t]*+```mermaid\s+(?:graph|flowchart)\b(.*?)```", re.DOTALL | re.MULTILINE)
_CAPTION = re.compile(r"(?<![\w.])([\w.]++)[\[({]++\"?(.{0,500}?)\"?[\])}]+")
_ARROW = re.compile(r"(?<![-=.])[-=.]{2,}+>(?:\|[^|]*+\|)?")


def add_edges(text: str, entries: list[Entry]) -> None:
    """Nodes that are not tasks are passed over: a plan may also draw its architecture."""
    by_id = {entry.id: entry for entry in entries if entry.id}
    for graph in _GRAPH.findall(text):
        ids = {node: Label.of(caption).id or node for node, caption in _CAPTION.findall(graph)}
        for chain in re.split(r"[\r\n;]", _CAPTION.sub(r"\1", graph)):
            ranks = [
                [ids.get(node, node) for node in map(str.strip, rank.split("&"))]
                for rank in _ARROW.split(chain)
            ]
            for tails, heads in itertools.pairwise(ranks):
                for tail, head in itertools.product(tails, heads):
                    if tail in by_id and head in by_id:
                        declared = by_id[head].fields
                        declared["depends"] = f"{declared.get('depends', '')}\n{tail}"
