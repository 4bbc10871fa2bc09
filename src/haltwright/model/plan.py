"""A plan and its tasks, whatever form the file has."""

import functools
import re
from collections.abc import Sequence

from haltwright.model.record import Record


class Task(Record):
    id: str
    title: str
    line: int
    text: str = ""  # all that the plan says about it
    done: bool = False
    boxed: bool = True  # whether the file has a place to tick it
    depends: tuple[str, ...] = ()  # these must have merged
    turn: int = 0  # its place in the order of work
    queues: bool = False  # earlier turns come first, but their failure does not stop it
    section: int = 0  # the line of its heading
    files: tuple[str, ...] = ()
    boundaries: tuple[str, ...] = ()  # paths that it may not touch
    parallel: bool = False
    criterion: str = ""
    smells: str = ""
    verify: str = ""  # a command
    group: str = ""
    manual: bool = False


class Plan(Record):
    tasks: tuple[Task, ...]
    boundaries: tuple[str, ...] = ()  # paths that no task may touch
    warnings: tuple[str, ...] = ()


def resolve(name: str, ids: Sequence[str]) -> str | None:
    """The id that a name stands for: `task-1`, `1` and `t1` may all mean `T1`."""
    if name in ids:
        return name
    plain = _plain(name)
    alike = [each for each in ids if _plain(each) == plain]
    return alike[0] if len(alike) == 1 else None


@functools.lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    return re.sub(r"^(?:task[-_ ]?)?(?:t-?(?=\d))?0*", "", name.lower())
