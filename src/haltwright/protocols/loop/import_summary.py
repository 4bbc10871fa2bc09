"""Summarises the import graph around some files, for a brief."""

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
class ImportSummary:
    lines: list[str]  # nearest first, so that a brief can stop anywhere
    cycles: list[str]


def summarise_imports(campaign: Campaign, paths: Iterable[str]) -> ImportSummary:
    """With no paths, start from `scope.roots`, or else from the most imported files."""
    tree = campaign.repository.tree(campaign.state.head)
    graph = import_graph(tree)
    start = [path for path in dict.fromkeys(paths) if path in graph.imports]
    start = start or [path for path in graph.imports if matches(path, campaign.config.scope.roots)]
    start = start or sorted(graph.imports, key=lambda path: (-len(graph.importers([path])), path))
    near = list(islice(_nearest_first(graph, start), _MOST_FILES))
    loops = sorted(cycles(graph), key=lambda cycle: set(cycle.paths).isdisjoint(near))
    lines = [_describe_imports(graph, path) for path in near]
    advice = [
        f"{cycle}. Cut the import of {cycle.cut.target} at {cycle.cut.path}:{cycle.cut.line}."
        for cycle in loops
    ]
    return ImportSummary(lines=[line for line in lines if line], cycles=advice)


def _nearest_first(graph: Graph, ring: list[str]) -> Iterator[str]:
    seen = set(ring)
    while ring:
        yield from ring
        ring = sorted((graph.imported(ring) | graph.importers(ring)) - seen)
        seen.update(ring)


def _describe_imports(graph: Graph, path: str) -> str:
    links = {"imports": graph.imported([path]), "is imported by": graph.importers([path])}
    parts = [f"{verb} {short_list(sorted(others), 8)}" for verb, others in links.items() if others]
    return f"{path} {'; '.join(parts)}" if parts else ""
