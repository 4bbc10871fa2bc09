"""Finds import cycles, and for each the import to cut. Only load-time imports count."""

import functools
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from haltwright.source.imports import Graph
from haltwright.source.languages import language_of
from haltwright.source.languages.import_reader import Edge

Links = dict[str, dict[str, list[Edge]]]  # importing unit -> imported unit -> the imports


@dataclass(frozen=True)
class Cycle:
    edges: tuple[Edge, ...]  # in order, starting with the one to cut

    @property
    def cut(self) -> Edge:
        return self.edges[0]

    @property
    def paths(self) -> list[str]:
        return [edge.path for edge in self.edges]

    def __str__(self) -> str:
        return " -> ".join([*self.paths, self.cut.path])


@functools.lru_cache(maxsize=8)
def cycles(graph: Graph) -> list[Cycle]:
    """A set of cycles such that cutting the first edge of each leaves none."""
    links = load_links(graph)
    found = []
    for component in cyclic_components(graph):
        rank = {unit: index for index, unit in enumerate(_dependency_order(links, component))}
        for unit in sorted(component):
            for imported, edges in links[unit].items():
                if imported in component and rank[imported] < rank[unit]:
                    found.append(cycle_through(graph, edges[0]))
    return found


@functools.lru_cache(maxsize=8)
def load_links(graph: Graph) -> Links:
    """The load-time imports between units, except those that the language allows in a cycle."""
    links: Links = defaultdict(dict)
    for edge in graph.edges:
        unit, imported = graph.unit(edge.path), graph.unit(edge.target)
        if edge.kind != "load" or unit == imported:
            continue
        language = language_of(edge.path)
        if language and not language.imports.allows_cycle(edge):
            links[unit].setdefault(imported, []).append(edge)
    return dict(links)


@functools.lru_cache(maxsize=8)
def cyclic_components(graph: Graph) -> list[frozenset[str]]:
    """The strongly connected components of more than one unit, by Kosaraju's algorithm."""
    links = load_links(graph)
    importers = defaultdict(list)
    for unit, imported_units in links.items():
        for imported in imported_units:
            importers[imported].append(unit)
    seen: set[str] = set()
    order = [unit for start in sorted(links) for unit in _postorder(links, start, seen)]
    seen = set()
    components = [frozenset(_postorder(importers, start, seen)) for start in reversed(order)]
    return sorted((component for component in components if len(component) > 1), key=min)


def _postorder(links: Mapping[str, Iterable[str]], start: str, seen: set[str]) -> list[str]:
    """The unseen units that `start` reaches, depth first. Adds them to `seen`."""
    if start in seen:
        return []
    seen.add(start)
    done, stack = [], [(start, iter(links.get(start, ())))]
    while stack:
        following = next((unit for unit in stack[-1][1] if unit not in seen), None)
        if following is None:
            done.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(links.get(following, ()))))
    return done


def _dependency_order(links: Links, component: frozenset[str]) -> list[str]:
    """An order in which few imported names point backward (Eades, Lin and Smyth's heuristic)."""
    outgoing: dict[str, dict[str, int]] = {unit: {} for unit in sorted(component)}
    incoming: dict[str, dict[str, int]] = {unit: {} for unit in outgoing}
    for unit in outgoing:
        for imported in links[unit].keys() & component:
            outgoing[unit][imported] = incoming[imported][unit] = len(links[unit][imported])

    def priority(unit: str) -> tuple[bool, int]:
        return not incoming[unit], sum(outgoing[unit].values()) - sum(incoming[unit].values())

    first: list[str] = []
    last: list[str] = []
    while outgoing:
        sink = next((unit for unit in outgoing if not outgoing[unit]), None)
        chosen = sink or max(outgoing, key=priority)
        (last if sink else first).append(chosen)
        for imported in outgoing.pop(chosen):
            del incoming[imported][chosen]
        for importer in incoming.pop(chosen):
            del outgoing[importer][chosen]
    return first + last[::-1]


def cycle_through(graph: Graph, edge: Edge) -> Cycle:
    """The shortest cycle that starts with an edge, both of whose ends are in one component."""
    links, start = load_links(graph), graph.unit(edge.path)
    routes: dict[str, tuple[Edge, ...]] = {graph.unit(edge.target): (edge,)}
    queue = deque(routes)
    while start not in routes:
        unit = queue.popleft()
        for imported, edges in links.get(unit, {}).items():
            if imported not in routes:
                routes[imported] = (*routes[unit], edges[0])
                queue.append(imported)
    return Cycle(routes[start])
