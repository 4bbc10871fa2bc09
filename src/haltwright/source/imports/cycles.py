"""Import cycles, each with the edge to cut."""

import functools
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from haltwright.source.imports.graph import Graph
from haltwright.source.languages.import_reader import Edge
from haltwright.source.paths import is_test_path

Links = dict[str, dict[str, list[Edge]]]  # from a unit, to a unit, by these imports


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
    """Cutting the first edge of each leaves no cycle. Only imports that run on loading count."""
    links = load_links(graph)
    found = []
    for tangle in tangles(graph):
        rank = {unit: place for place, unit in enumerate(_ordered(links, tangle))}
        for unit in sorted(tangle):
            for other, edges in links[unit].items():
                if other in tangle and rank[other] < rank[unit]:
                    found.append(cycle_through(graph, edges[0]))
    return found


@functools.lru_cache(maxsize=8)
def load_links(graph: Graph) -> Links:
    links: Links = defaultdict(dict)
    for edge in graph.edges:
        unit, other = graph.unit(edge.path), graph.unit(edge.target)
        if edge.kind == "load" and unit != other and not _is_usual(edge):
            links[unit].setdefault(other, []).append(edge)
    return dict(links)


def _is_usual(edge: Edge) -> bool:
    """Whether the language expects this import to point back."""
    if edge.path.endswith(".rs"):  # a module uses what its parents define
        parent = edge.target.removesuffix(".rs")
        for top in ("mod", "lib", "main"):
            parent = parent.removesuffix(f"/{top}")
        return edge.path.startswith(f"{parent}/")
    shares_package = edge.path.endswith((".go", ".java")) and is_test_path(edge.path)
    return shares_package or edge.path.endswith(".pyi")


@functools.lru_cache(maxsize=8)
def tangles(graph: Graph) -> list[frozenset[str]]:
    """The sets of units that all reach each other, by Kosaraju's two walks."""
    links = load_links(graph)
    backward = defaultdict(list)
    for unit, others in links.items():
        for other in others:
            backward[other].append(unit)
    seen: set[str] = set()
    order = [unit for start in sorted(links) for unit in _walk(links, start, seen)]
    seen = set()
    groups = [frozenset(_walk(backward, start, seen)) for start in reversed(order)]
    return sorted((group for group in groups if len(group) > 1), key=min)


def _walk(links: Mapping[str, Iterable[str]], start: str, seen: set[str]) -> list[str]:
    """The unseen units that `start` reaches, each after all that it reaches."""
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


def _ordered(links: Links, tangle: frozenset[str]) -> list[str]:
    """An order in which few imported names point backward (Eades, Lin and Smyth's heuristic)."""
    out = {u: {v: len(e) for v, e in links[u].items() if v in tangle} for u in sorted(tangle)}
    into: dict[str, dict[str, int]] = {unit: {} for unit in out}
    for unit, others in out.items():
        for other, weight in others.items():
            into[other][unit] = weight
    first: list[str] = []
    last: list[str] = []
    while out:
        if sink := next((unit for unit in out if not out[unit]), None):
            last.append(unit := sink)
        else:
            unit = max(
                out, key=lambda u: (not into[u], sum(out[u].values()) - sum(into[u].values()))
            )
            first.append(unit)
        for other in out.pop(unit):
            del into[other][unit]
        for other in into.pop(unit):
            del out[other][unit]
    return first + last[::-1]


def cycle_through(graph: Graph, edge: Edge) -> Cycle:
    """The shortest cycle that starts with an edge, whose two ends are in one tangle."""
    links, home = load_links(graph), graph.unit(edge.path)
    routes: dict[str, tuple[Edge, ...]] = {graph.unit(edge.target): (edge,)}
    waiting = deque(routes)
    while home not in routes:
        unit = waiting.popleft()
        for other, edges in links.get(unit, {}).items():
            if other not in routes:
                routes[other] = (*routes[unit], edges[0])
                waiting.append(other)
    return Cycle(routes[home])
