"""Decides which tasks may start, and which may run at the same time."""

import functools
import graphlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from haltwright.model.plan import Task
from haltwright.plans.dependencies import prepare_sorter
from haltwright.system.globs import matches

_WILDCARD = re.compile(r"[*?{]")


@dataclass(frozen=True)
class Unit:
    """A task, or a group of tasks, that is judged and merged as one."""

    tasks: tuple[Task, ...]
    waits_for: frozenset[str]  # the ids of other units
    chain: int  # the most units that must run in turn once it starts, itself included

    @functools.cached_property
    def id(self) -> str:
        return _unit_id(self.tasks)

    @property
    def ids(self) -> list[str]:
        return [task.id for task in self.tasks]

    @property
    def title(self) -> str:
        return "; ".join(task.title for task in self.tasks)

    @functools.cached_property
    def files(self) -> list[str]:
        return [path for task in self.tasks for path in task.files]

    def may_run_beside(self, other: "Unit") -> bool:
        safe = all(task.parallel for task in (*self.tasks, *other.tasks))
        return safe and not overlap(self.files, other.files)


def units(tasks: Sequence[Task]) -> list[Unit]:
    """Group tasks into units, in the plan's order. A cycle between units is refused."""
    groups: dict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.group, "" if task.group else task.id].append(task)
    members = {_unit_id(group): group for group in groups.values()}
    unit_of = {task.id: name for name, group in members.items() for task in group}

    graph = {}
    for name, group in members.items():
        needed = {other for task in group for other in task.depends} & unit_of.keys()
        graph[name] = {unit_of[other] for other in needed} - {name}
    prepare_sorter(
        {name: sorted(edges) for name, edges in graph.items()},
        {name: group[0].line for name, group in members.items()},
    )
    _add_queueing(graph, members, unit_of)
    chains = dict.fromkeys(members, 1)
    for name in reversed(list(graphlib.TopologicalSorter(graph).static_order())):
        for other in graph[name]:
            chains[other] = max(chains[other], chains[name] + 1)
    return [Unit(tuple(members[name]), frozenset(graph[name]), chains[name]) for name in members]


def _add_queueing(
    graph: dict[str, set[str]], members: dict[str, list[Task]], unit_of: dict[str, str]
) -> None:
    """Make a task that declares no dependencies wait for earlier ones that it cannot overtake."""
    tasks = sorted(itertools.chain(*members.values()), key=lambda task: task.turn)
    is_grouped = len(members) < len(tasks)
    awaited_by = defaultdict(set)
    for name, others in graph.items():
        for other in others:
            awaited_by[other].add(name)
    ahead: list[Task] = []
    for task in tasks:
        name = unit_of[task.id]
        if task.queues and task is members[name][0]:
            others = {unit_of[earlier.id] for earlier in ahead if not _may_overtake(task, earlier)}
            # A group brings its later members forward, so order gives way where it would deadlock.
            for other in others - _reachable(awaited_by, name):
                graph[name].add(other)
                awaited_by[other].add(name)
            if not (task.parallel or is_grouped):
                ahead = []  # to wait for this one is to wait for them all
        ahead.append(task)


def _may_overtake(task: Task, other: Task) -> bool:
    return task.parallel and other.parallel and task.section == other.section


def startable(left: Sequence[Unit], under_way: Collection[str]) -> Iterator[Unit]:
    """Yield the units to start now, longest chain first. `left` includes those under way."""
    unfinished = {unit.id for unit in left}
    busy = [unit for unit in left if unit.id in under_way]
    for unit in sorted(left, key=lambda unit: -unit.chain):
        ready = unit.id not in under_way and unit.waits_for.isdisjoint(unfinished)
        if ready and all(map(unit.may_run_beside, busy)):
            busy.append(unit)
            yield unit


def waves(tasks: Sequence[Task]) -> list[list[Unit]]:
    """List the units that would run together if all took equally long and jobs were unlimited."""
    by_id = {unit.id: unit for unit in units(tasks)}
    positions = {name: place for place, name in enumerate(by_id)}
    order = graphlib.TopologicalSorter({name: unit.waits_for for name, unit in by_id.items()})
    order.prepare()
    ready: set[str] = set()
    found = []
    while ready := ready | set(order.get_ready()):
        candidates = [by_id[name] for name in sorted(ready, key=positions.__getitem__)]
        found.append(list(startable(candidates, ())))
        started = [unit.id for unit in found[-1]]
        order.done(*started)
        ready.difference_update(started)
    return found


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    """Whether two lists of paths, folders and globs may name the same file."""
    return any(itertools.starmap(_may_overlap, itertools.product(ours, theirs)))


def _may_overlap(one: str, other: str) -> bool:
    if not _one_starts_other(_fixed_prefix(one), _fixed_prefix(other)):
        return False  # as for most pairs, and much quicker than matching
    if matches(one, [other]) or matches(other, [one]):
        return True
    # A glob can reach into a folder, or meet another glob, wherever their fixed parts agree.
    starts = [_WILDCARD.split(pattern)[0] for pattern in (one, other)]
    has_glob = starts != [one, other]
    return has_glob and not (_is_file(one) or _is_file(other)) and _one_starts_other(*starts)


def _is_file(pattern: str) -> bool:
    """Whether a pattern has no wildcard and seems to end in a file's suffix."""
    return not _WILDCARD.search(pattern) and "." in pattern[-6:]


def _one_starts_other(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


@functools.cache
def _fixed_prefix(pattern: str) -> str:
    """Return the text with which every path that matches a pattern begins."""
    return re.split(r"[*?{[\\]|//", pattern.removeprefix("./"))[0].rstrip("/.")


def _reachable(graph: dict[str, set[str]], start: str) -> set[str]:
    seen, frontier = {start}, {start}
    while frontier:
        frontier = {other for name in frontier for other in graph[name]} - seen
        seen |= frontier
    return seen


def _unit_id(tasks: Iterable[Task]) -> str:
    return "+".join(task.id for task in tasks)
