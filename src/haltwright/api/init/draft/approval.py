"""Asks the user before a draft's own commands run, or its exceptions let tests go."""

from collections.abc import Iterable, Iterator

from haltwright.model.config import Config
from haltwright.model.errors import NeedsPerson
from haltwright.model.observer import Observer
from haltwright.model.plan import Plan
from haltwright.model.text import verbatim
from haltwright.source.languages.import_reader import folders_above
from haltwright.system.tree import Tree

_WILDCARDS = frozenset("*?[{")


class Approval:
    """Remembers what the user has agreed to. The config that plain `init` writes needs no yes."""

    def __init__(self, detected: Config, base: Tree, observer: Observer, *, yes: bool) -> None:
        self._folders = {folder for path in base.files for folder in folders_above(path)}
        self._observer, self._yes = observer, yes
        self._commands = {command for _, command in _commands(detected)}
        self._exceptions = set(_exceptions(detected, self._folders))

    def require_for_config(self, config: Config) -> None:
        wanted = _exceptions(config, self._folders)
        exceptions = [line for line in wanted if line not in self._exceptions]
        self._require([*self._new_commands(_commands(config)), *exceptions])
        self._exceptions.update(exceptions)

    def require_for_plan(self, plan: Plan) -> None:
        commands = [(f"{task.id}'s Verify", task.verify) for task in plan.tasks if task.verify]
        self._require(list(self._new_commands(commands)))

    def _new_commands(self, commands: Iterable[tuple[str, str]]) -> Iterator[str]:
        for place, command in commands:
            if command not in self._commands:
                self._commands.add(command)
                yield f"{verbatim(place)} runs: {verbatim(command)}"

    def _require(self, lines: list[str]) -> None:
        if not lines:
            return
        if self._yes:
            self._observer.on_notice(["Approved by --yes:", *(f"  {line}" for line in lines)])
            return
        request = "\n  ".join(["this draft needs your yes:", *lines])
        answer = self._observer.confirm(f"{request}\nGo ahead?")
        if answer is None:
            raise NeedsPerson(
                f"{request}\nNone of that was run, and no config was written. The same command "
                "with `--yes` goes on with this draft."
            )
        if not answer:
            raise NeedsPerson(
                "you declined the draft. None of it was run, and nothing was written."
            )


def _commands(config: Config) -> Iterator[tuple[str, str]]:
    """Yields each shell command of a config that a draft could set or copy, with its key."""
    commands = [("setup", config.setup), ("formatter", config.formatter)]
    for name, check in config.declared_checks.items():
        commands += [(f"checks.{name}.run", check.run), (f"checks.{name}.fix", check.fix)]
    for key in ("openapi_run", "samples", "golden"):
        commands += [(f"drift.{key}", command) for command in getattr(config.drift, key)]
    return ((key, command) for key, command in commands if command)


def _exceptions(config: Config, folders: set[str]) -> Iterator[str]:
    expect = config.expect
    for pattern in expect.tests:
        yield f"expect.tests lets these tests go or change: {verbatim(pattern)}"
    for pattern in expect.config:
        yield f"expect.config lets this config change: {verbatim(pattern)}"
    for pattern in expect.symbols:
        if _WILDCARDS.intersection(pattern) or _names_a_folder(pattern, folders):
            yield f"expect.symbols lets these go, with their tests: {verbatim(pattern)}"


def _names_a_folder(pattern: str, folders: set[str]) -> bool:
    """A folder or a package covers all that is in it, as a wildcard does."""
    spellings = {pattern.removeprefix("./").rstrip("/"), pattern.replace(".", "/").strip("/")}
    endings = tuple(f"/{spelling}" for spelling in spellings)
    return "" in spellings or any(f"/{folder}".endswith(endings) for folder in folders)
