"""A plan as text."""

from collections.abc import Iterator

from haltwright.api.plan import Overview
from haltwright.model.text import count, one_line


def plan_lines(overview: Overview) -> Iterator[str]:
    tasks = overview.plan.tasks
    width = max(len(task.id) for task in tasks)
    for task in tasks:
        needs = f"  (needs {', '.join(task.depends)})" if task.depends else ""
        yield f"[{'x' if task.done else ' '}] {task.id:<{width}}  {one_line(task.title, 80)}{needs}"
    yield f"\nOrder: {' -> '.join(' | '.join(wave) for wave in overview.waves)}"
    done = sum(task.done for task in tasks)
    yield f"{count(len(tasks), 'task')}, {done} done; width {overview.width}"
    yield from (f"warning: {one_line(warning)}" for warning in overview.plan.warnings)
