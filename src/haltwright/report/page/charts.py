"""Computes the SVG geometry of the report's charts."""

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
    """Lists the metrics that changed. If none did, the first one's chart shows the cost."""
    first = points[0].metrics
    moved = [name for name in first if len({point.metrics.get(name) for point in points}) > 1]
    return moved or (list(first)[:1] if points[-1].usd else [])


def metric_line(points: Sequence[Point], name: str) -> Line:
    return _step_line(
        [(point.seconds, point.metrics[name]) for point in points if name in point.metrics]
    )


def cost_line(points: Sequence[Point]) -> Line:
    return _step_line([(point.seconds, point.usd) for point in points])


def _step_line(values: Sequence[tuple[float, float]]) -> Line:
    heights = [value for _, value in values]
    top, bottom, end = max(heights), min(0, *heights), values[-1][0] or 1
    levels = [(x / end, (top - y) / (top - bottom) if top > bottom else 1) for x, y in values]
    moves = dict.fromkeys(f"H{x * _BOX:.1f}V{y * _BOX:.1f}" for x, y in levels)
    return Line(f"M0 {levels[0][1] * _BOX:.1f}{''.join(moves)}H{_BOX}", top)


def task_graph(tasks: Sequence[str], needs: Mapping[str, Sequence[str]]) -> Graph:
    """Places each task one column to the right of the last task that it waits for."""
    depth = dict.fromkeys(tasks, 0)
    waits = {task: [need for need in needs.get(task, ()) if need in depth] for task in tasks}
    for _ in tasks:  # each round settles at least one more column
        previous = dict(depth)
        for task in tasks:
            depth[task] = max((previous[need] + 1 for need in waits[task]), default=0)
        if depth == previous:
            break
    filled: Counter[int] = Counter()
    places = {}
    for task in tasks:
        places[task] = (1 + depth[task] * _COLUMN, 1 + filled[depth[task]] * _ROW)
        filled[depth[task]] += 1
    edges = [_curve(places[need], places[task]) for task in tasks for need in waits[task]]
    width = max(filled) * _COLUMN + NODE_WIDTH + 2
    return Graph(places, edges, width, (max(filled.values()) - 1) * _ROW + NODE_HEIGHT + 2)


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    x1, y1 = start[0] + NODE_WIDTH, start[1] + NODE_HEIGHT // 2
    x2, y2 = end[0], end[1] + NODE_HEIGHT // 2
    return f"M{x1} {y1}C{x1 + 25} {y1} {x2 - 25} {y2} {x2} {y2}"
