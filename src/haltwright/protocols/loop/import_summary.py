"""The part of the import graph that a brief has room for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from haltwright.campaign.campaign import Campaign
from haltwright.model.text import short_list
from haltwright.source.imports import Graph, import_graph
from haltwright.source.imports.cycles import cycles
from haltwright.system.globs import matches

_MOST_FILES = 200


@dataclass(frozen=True)
class Entanglement:
    lines: list[str]  # nearest first, so that a brief can stop anywhere
    cycles: list[str]


def entanglement(campaign: Campaign, paths: Iterable[str]) -> Entanglement:
    """The map around these files; with none, around `scope.roots` or the most imported files."""
    tree = campaign.repository.tree(campaign.state.head)
    graph = import_graph(tree)
    start = [path for path in dict.fromkeys(paths) if path in graph.imports]
    start = start or [path for path in graph.imports if matches(path, campaign.config.scope.roots)]
    start = start or sorted(graph.imports, key=lambda path: (-len(graph.importers([path])), path))
    near = list(islice(_outward(graph, start), _MOST_FILES))
    loops = sorted(cycles(graph), key=lambda cycle: set(cycle.paths).isdisjoint(near))
    return Entanglement(
        lines=[line for path in near if (line := _line(graph, path))],
        cycles=[
            f"{cycle}. Cut the import of {cycle.cut.target} at {cycle.cut.path}:{cycle.cut.line}."
            for cycle in loops
        ],
    )


def _outward(graph: Graph, ring: list[str]) -> Iterator[str]:
    seen = set(ring)
    while ring:
        yield from ring
        ring = sorted((graph.imported(ring) | graph.importers(ring)) - seen)
        seen.update(ring)


def _line(graph: Graph, path: str) -> str:
    links = {"imports": graph.imported([path]), "is imported by": graph.importers([path])}
    parts = [f"{verb} {short_list(sorted(others), 8)}" for verb, others in links.items() if others]
    return f"{path} {'; '.join(parts)}" if parts else ""
