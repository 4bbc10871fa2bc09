"""Which tasks may start, and beside which others."""

import graphlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from haltwright.model.plan import Task
from haltwright.plans.linking import refuse_cycle
from haltwright.system.globs import matches


@dataclass(frozen=True)
class Unit:
    """What is gated and merged as one: a task, or a group of them."""

    tasks: tuple[Task, ...]
    waits_for: frozenset[str]  # the ids of other units
    chain: int  # the most units that must run in turn once it starts, itself included

    @property
    def id(self) -> str:
        return _name(self.tasks)

    @property
    def ids(self) -> list[str]:
        return [task.id for task in self.tasks]

    @property
    def title(self) -> str:
        return "; ".join(task.title for task in self.tasks)

    @property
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

    def others(name: str, ids: Iterable[str]) -> set[str]:
        return {home[each] for each in ids if each in home} - {name}

    graph = {n: others(n, (d for task in g for d in task.depends)) for n, g in members.items()}
    refuse_cycle(
        {name: sorted(edges) for name, edges in graph.items()},
        {name: group[0].line for name, group in members.items()},
    )
    grouped = len(members) < len(tasks)
    for name, group in members.items():
        # A group brings its later members forward, so mere order gives way where it would deadlock.
        for other in sorted(others(name, group[0].after)):
            if not (grouped and _reaches(graph, other, name)):
                graph[name].add(other)
    chains = dict.fromkeys(members, 1)
    for name in reversed(list(graphlib.TopologicalSorter(graph).static_order())):
        for other in graph[name]:
            chains[other] = max(chains[other], chains[name] + 1)
    return [Unit(tuple(g), frozenset(graph[name]), chains[name]) for name, g in members.items()]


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
    left, found = units(tasks), []
    while wave := list(startable(left, ())):
        found.append(wave)
        started = {unit.id for unit in wave}
        left = [unit for unit in left if unit.id not in started]
    return found


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    """Whether two lists of paths, folders and globs may name the same file."""
    return any(itertools.starmap(_may_meet, itertools.product(ours, theirs)))


def _may_meet(one: str, other: str) -> bool:
    if matches(one, [other]) or matches(other, [one]):
        return True
    (a, *wild_a), (b, *wild_b) = (re.split(r"[*?{]", each, maxsplit=1) for each in (one, other))
    # A glob can reach into a folder, or meet another glob, wherever their fixed parts agree.
    open_ended = [wild or "." not in each[-6:] for each, wild in ((a, wild_a), (b, wild_b))]
    return bool(wild_a or wild_b) and all(open_ended) and (a.startswith(b) or b.startswith(a))


def _reaches(graph: dict[str, set[str]], start: str, goal: str) -> bool:
    seen, frontier = {start}, {start}
    while frontier:
        frontier = {each for name in frontier for each in graph[name]} - seen
        seen |= frontier
    return goal in seen


def _name(tasks: Iterable[Task]) -> str:
    return "+".join(task.id for task in tasks)
