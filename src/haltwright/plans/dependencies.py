"""Turns what a format read into tasks whose ids are unique and whose order can be kept."""

import graphlib
import heapq
import re
from collections.abc import Iterator, Mapping, Sequence

from haltwright.model.errors import did_you_mean
from haltwright.model.plan import Plan, Task, resolve_id
from haltwright.model.text import one_line
from haltwright.plans import fields
from haltwright.plans.entry import Entry, ParsedPlan, PlanError

_LONGEST_ID = 200


def name_all(entries: list[Entry]) -> None:
    """An entry with no id is known by its position."""
    lines: dict[str, int] = {}
    for entry in (each for each in entries if each.id):
        if entry.id in lines:
            raise PlanError(
                entry.line, f"duplicate id `{entry.id}`, first on line {lines[entry.id]}"
            )
        lines[entry.id] = entry.line
    for position, entry in enumerate(entries, 1):
        entry.id = entry.id or (f"item-{position}" if str(position) in lines else str(position))


def link(reading: ParsedPlan) -> Plan:
    entries = {entry.id: entry for entry in reading.entries}
    ids = list(entries)
    tasks = {name: _task(entry, ids, reading.boundaries) for name, entry in entries.items()}
    turns = {name: turn for turn, name in enumerate(_ordered(tasks))}
    return Plan(
        tasks=tuple(task.replace(turn=turns[name]) for name, task in tasks.items()),
        boundaries=tuple(reading.boundaries),
        warnings=(*reading.warnings, *_warnings(entries, tasks)),
    )


def sorter(
    graph: Mapping[str, Sequence[str]], lines: Mapping[str, int]
) -> graphlib.TopologicalSorter[str]:
    """One that is ready to use. A cycle is refused."""
    order = graphlib.TopologicalSorter(graph)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise PlanError(lines[cycle[0]], f"a dependency cycle: {' -> '.join(cycle)}") from None
    return order


def _task(entry: Entry, ids: list[str], boundaries: list[str]) -> Task:
    said = entry.fields
    names = fields.references(said.get("depends", ""))
    verify = fields.command(said.get("verify", ""))
    prose = "" if verify else said.get("verify", "")
    return Task(
        id=entry.id,
        title=one_line(entry.title, 1000),
        line=entry.line,
        text=entry.text,
        done=entry.done,
        boxed=bool(entry.marks),
        depends=tuple(dict.fromkeys(each for name in names for each in _named(name, entry, ids))),
        queues="depends" not in said,
        section=entry.section,
        files=tuple(fields.paths(said.get("files", ""))),
        boundaries=(*boundaries, *fields.boundaries(said.get("boundaries", ""))),
        parallel=(
            fields.is_yes(said["parallel"])
            if "parallel" in said
            else {"depends", "files"} <= said.keys()
        ),
        criterion="\n".join(filter(None, [said.get("criterion"), prose])),
        smells=said.get("smells", ""),
        verify=verify,
        group=next(iter(fields.paths(said.get("group", ""))), ""),
        manual=fields.is_yes(said.get("manual", "")),
    )


def _named(name: str, entry: Entry, ids: list[str]) -> list[str]:
    if found := resolve_id(name, ids):
        return [found]
    if re.fullmatch(
        r"all(?: (?:of )?(?:the )?(?:above|previous|prior|earlier|tasks))*", name, re.IGNORECASE
    ):
        return ids[: ids.index(entry.id)]
    for dash in re.finditer(r"\.\.|-", name[:_LONGEST_ID]):
        first, last = resolve_id(name[: dash.start()], ids), resolve_id(name[dash.end() :], ids)
        if first and last and (between := ids[ids.index(first) : ids.index(last) + 1]):
            return between
    hint = did_you_mean(name, ids)
    raise PlanError(
        entry.line, f"`{entry.id}` depends on the unknown task `{one_line(name)}`. {hint}"
    )


def _ordered(tasks: Mapping[str, Task]) -> Iterator[str]:
    """The plan's order, except that a task waits for one that it depends on further down."""
    graph = {name: task.depends for name, task in tasks.items()}
    order = sorter(graph, {name: task.line for name, task in tasks.items()})
    places = {name: place for place, name in enumerate(tasks)}
    ready: list[tuple[int, str]] = []
    while order.is_active():
        for name in order.get_ready():
            heapq.heappush(ready, (places[name], name))
        order.done(name := heapq.heappop(ready)[1])
        yield name


def _warnings(entries: Mapping[str, Entry], tasks: Mapping[str, Task]) -> Iterator[str]:
    for task in (each for each in tasks.values() if not each.done):
        where = f"line {task.line}: `{task.id}`"
        if task.manual:
            yield f"{where} needs a person, and will be set aside"
        if entries[task.id].fields.get("verify") and not task.verify:
            yield f"{where} has a `Verify:` that is not just a command, so it is not run"
    if not any(entry.marks for entry in entries.values()):
        yield "the plan has no checkboxes, so progress is recorded in the ledger alone"
