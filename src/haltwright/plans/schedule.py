"""Which tasks may start, and beside which others."""

import functools
import graphlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from haltwright.model.plan import Task
from haltwright.plans.dependencies import sorter
from haltwright.system.globs import matches


@dataclass(frozen=True)
class Unit:
    """What is gated and merged as one: a task, or a group of them."""

    tasks: tuple[Task, ...]
    waits_for: frozenset[str]  # the ids of other units
    chain: int  # the most units that must run in turn once it starts, itself included

    @functools.cached_property
    def id(self) -> str:
        return _name(self.tasks)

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
    """The tasks that are still to do as units, in the plan's order."""
    groups: dict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.group, "" if task.group else task.id].append(task)
    members = {_name(group): group for group in groups.values()}
    home = {task.id: name for name, group in members.items() for task in group}

    graph = {
        name: {home[each] for task in group for each in task.depends if each in home} - {name}
        for name, group in members.items()
    }
    sorter(
        {name: sorted(edges) for name, edges in graph.items()},
        {name: group[0].line for name, group in members.items()},
    )
    _add_queueing(graph, members, home)
    chains = dict.fromkeys(members, 1)
    for name in reversed(list(graphlib.TopologicalSorter(graph).static_order())):
        for other in graph[name]:
            chains[other] = max(chains[other], chains[name] + 1)
    return [Unit(tuple(g), frozenset(graph[name]), chains[name]) for name, g in members.items()]


def _add_queueing(
    graph: dict[str, set[str]], members: dict[str, list[Task]], home: dict[str, str]
) -> None:
    """With nothing declared, only parallel tasks under one heading may overtake each other."""
    tasks = sorted(itertools.chain(*members.values()), key=lambda task: task.turn)
    is_grouped = len(members) < len(tasks)
    awaited_by = defaultdict(set)
    for name, others in graph.items():
        for other in others:
            awaited_by[other].add(name)
    ahead: list[Task] = []
    for task in tasks:
        name = home[task.id]
        if task.queues and task is members[name][0]:
            others = {home[each.id] for each in ahead if not _may_overtake(task, each)}
            # A group brings its later members forward, so order gives way where it would deadlock.
            for other in others - _reached(awaited_by, name):
                graph[name].add(other)
                awaited_by[other].add(name)
            if not (task.parallel or is_grouped):
                ahead = []  # to wait for this one is to wait for them all
        ahead.append(task)


def _may_overtake(task: Task, other: Task) -> bool:
    return task.parallel and other.parallel and task.section == other.section


def startable(left: Sequence[Unit], under_way: Collection[str]) -> Iterator[Unit]:
    """The units to start now, longest chain first. `left` includes those that are under way."""
    unfinished = {unit.id for unit in left}
    busy = [unit for unit in left if unit.id in under_way]
    for unit in sorted(left, key=lambda unit: -unit.chain):
        ready = unit.id not in under_way and unit.waits_for.isdisjoint(unfinished)
        if ready and all(map(unit.may_run_beside, busy)):
            busy.append(unit)
            yield unit


def waves(tasks: Sequence[Task]) -> list[list[Unit]]:
    """The order of work if every unit took as long as any other, and jobs were unlimited."""
    by_id = {unit.id: unit for unit in units(tasks)}
    places = {name: place for place, name in enumerate(by_id)}
    order = graphlib.TopologicalSorter({name: unit.waits_for for name, unit in by_id.items()})
    order.prepare()
    ready: set[str] = set()
    found = []
    while ready := ready | set(order.get_ready()):
        found.append(list(startable([by_id[n] for n in sorted(ready, key=places.__getitem__)], ())))
        started = [unit.id for unit in found[-1]]
        order.done(*started)
        ready.difference_update(started)
    return found


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    """Whether two lists of paths, folders and globs may name the same file."""
    return any(itertools.starmap(_may_meet, itertools.product(ours, theirs)))


def _may_meet(one: str, other: str) -> bool:
    if not (_start(one).startswith(_start(other)) or _start(other).startswith(_start(one))):
        return False  # as for most pairs, and much quicker than matching
    if matches(one, [other]) or matches(other, [one]):
        return True
    (a, *wild_a), (b, *wild_b) = (re.split(r"[*?{]", each, maxsplit=1) for each in (one, other))
    # A glob can reach into a folder, or meet another glob, wherever their fixed parts agree.
    open_ended = [wild or "." not in each[-6:] for each, wild in ((a, wild_a), (b, wild_b))]
    return bool(wild_a or wild_b) and all(open_ended) and (a.startswith(b) or b.startswith(a))


@functools.cache
def _start(pattern: str) -> str:
    """What every path that a pattern names begins with."""
    return re.split(r"[*?{[\\]|//", pattern.removeprefix("./"))[0].rstrip("/.")


def _reached(graph: dict[str, set[str]], start: str) -> set[str]:
    seen, frontier = {start}, {start}
    while frontier:
        frontier = {each for name in frontier for each in graph[name]} - seen
        seen |= frontier
    return seen


def _name(tasks: Iterable[Task]) -> str:
    return "+".join(task.id for task in tasks)
