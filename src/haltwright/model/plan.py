"""A plan and its tasks, whatever form the file has."""

from haltwright.model.record import Record


class Task(Record):
    id: str
    title: str
    line: int
    text: str = ""  # all that the plan says about it
    done: bool = False
    depends: tuple[str, ...] = ()  # these must have merged
    after: tuple[str, ...] = ()  # these come first, but their failure does not stop it
    files: tuple[str, ...] = ()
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
