"""The geometry of the report's pictures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from haltwright.report.campaign import Point

# A chart is drawn in a box of 100 by 100, and stretched to fit.
_BOX = 100
NODE_WIDTH, NODE_HEIGHT = 170, 44
_COLUMN, _ROW = NODE_WIDTH + 50, NODE_HEIGHT + 14


class Line(NamedTuple):
    path: str
    top: float  # the value at the top edge; the bottom is zero, or the lowest value below it


class Graph(NamedTuple):
    places: dict[str, tuple[int, int]]
    edges: list[str]
    width: int
    height: int


def worth_plotting(points: Sequence[Point]) -> list[str]:
    """The metrics that moved. If none did, the first still carries the line of the cost."""
    first = points[0].metrics
    moved = [name for name in first if any(p.metrics.get(name) != first[name] for p in points)]
    return moved or (list(first)[:1] if points[-1].usd else [])


def metric_line(points: Sequence[Point], name: str) -> Line:
    return _stairs([(p.seconds, p.metrics[name]) for p in points if name in p.metrics])


def cost_line(points: Sequence[Point]) -> Line:
    return _stairs([(point.seconds, point.usd) for point in points])


def _stairs(values: Sequence[tuple[float, float]]) -> Line:
    heights = [value for _, value in values]
    top, bottom, end = max(heights), min(0, *heights), values[-1][0] or 1
    levels = [(x / end, (top - y) / (top - bottom) if top > bottom else 1) for x, y in values]
    moves = dict.fromkeys(f"H{x * _BOX:.1f}V{y * _BOX:.1f}" for x, y in levels)
    return Line(f"M0 {levels[0][1] * _BOX:.1f}{''.join(moves)}H{_BOX}", top)


def task_graph(tasks: Sequence[str], needs: Mapping[str, Sequence[str]]) -> Graph:
    """Each task stands one column to the right of the last that it waits for."""
    depth = dict.fromkeys(tasks, 0)
    for _ in tasks:
        deeper = {
            t: max((depth[n] + 1 for n in needs.get(t, ()) if n in depth), default=0) for t in tasks
        }
        if deeper == depth:
            break
        depth = deeper
    filled: Counter[int] = Counter()
    places = {}
    for task in tasks:
        places[task] = (1 + depth[task] * _COLUMN, 1 + filled[depth[task]] * _ROW)
        filled[depth[task]] += 1
    edges = [_curve(places[n], places[t]) for t in tasks for n in needs.get(t, ()) if n in places]
    width = max(filled) * _COLUMN + NODE_WIDTH + 2
    return Graph(places, edges, width, (max(filled.values()) - 1) * _ROW + NODE_HEIGHT + 2)


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    x1, y1 = start[0] + NODE_WIDTH, start[1] + NODE_HEIGHT // 2
    x2, y2 = end[0], end[1] + NODE_HEIGHT // 2
    return f"M{x1} {y1}C{x1 + 25} {y1} {x2 - 25} {y2} {x2} {y2}"
