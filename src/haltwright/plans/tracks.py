"""Splits a roadmap into tracks that can run in parallel, by the files that each item touches."""

import itertools
import string
from collections.abc import Sequence

from haltwright.model.events.phases import Partitioned
from haltwright.model.plan import Task, resolve_id
from haltwright.model.reply import Footprint
from haltwright.model.text import short_list
from haltwright.plans.schedule import overlap


def partition(items: Sequence[Task], proposed: Sequence[Footprint], max_tracks: int) -> Partitioned:
    """Put items in one track if the plan or the partitioner gives them a common file or an edge."""
    ids = [item.id for item in items]
    files = {item.id: list(item.files) for item in items}
    edges = {item.id: set(item.depends) & set(ids) for item in items}
    for footprint in proposed:
        if name := resolve_id(footprint.id, ids):
            files[name] += [path.strip() for path in footprint.files if path.strip()]
            edges[name] |= {resolve_id(other, ids) or name for other in footprint.depends} - {name}
    if unknown := [name for name in ids if not files[name]]:
        return Partitioned(straight=f"nothing says which files {short_list(unknown)} would touch")

    groups = _connected_groups(ids, files, edges)
    if len(groups) < 2:
        return Partitioned(straight="its items all share a file or a dependency")
    if max_tracks < 2:
        return Partitioned(straight="`phases.tracks` is 1")
    while len(groups) > max_tracks:
        smallest, second, *rest = sorted(groups, key=len)
        groups = [smallest | second, *rest]
    ordered = [_sort_track([name for name in ids if name in group], edges) for group in groups]
    ordered.sort(key=lambda track: min(map(ids.index, track)))
    tracks = dict(zip(string.ascii_uppercase, ordered, strict=False))
    return Partitioned(
        tracks=tracks,
        footprints={
            name: tuple(dict.fromkeys(path for item in track for path in files[item]))
            for name, track in tracks.items()
        },
    )


def _connected_groups(
    ids: list[str], files: dict[str, list[str]], edges: dict[str, set[str]]
) -> list[frozenset[str]]:
    group = {name: frozenset([name]) for name in ids}
    for one, other in itertools.combinations(ids, 2):
        if other in group[one]:
            continue
        if other in edges[one] or one in edges[other] or overlap(files[one], files[other]):
            joined = group[one] | group[other]
            group |= dict.fromkeys(joined, joined)
    return list(dict.fromkeys(group.values()))


def _sort_track(left: list[str], edges: dict[str, set[str]]) -> tuple[str, ...]:
    """Keep the plan's order, except that an item follows its dependencies. A cycle is ignored."""
    ordered = []
    while left:
        ordered.append(next((name for name in left if edges[name].isdisjoint(left)), left[0]))
        left.remove(ordered[-1])
    return tuple(ordered)
