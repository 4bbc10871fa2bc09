"""Shows a running campaign on standard error: live on a terminal, as plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from haltwright.model.criterion import Metrics
from haltwright.model.events.campaign import Answered
from haltwright.model.metric_text import SuiteSizes, describe_metrics
from haltwright.model.observer import Observer
from haltwright.model.text import duration, one_line, printable
from haltwright.report.summaries import short_metrics

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_LONGEST_LINE = 400
_WARNING_PREFIXES = ("set aside", "reject", "review", "reopened", "note", "warning")


class _PlainProgress(Observer):
    def __init__(self) -> None:
        self._began = time.monotonic()

    def on_message(self, text: str) -> None:
        with suppress(OSError):  # a reader that went away must not end the run
            for part in text.splitlines()[:20]:
                self._print(f"{self.elapsed:>6}", one_line(part, _LONGEST_LINE))

    def on_notice(self, lines: Sequence[str]) -> None:
        with suppress(OSError):
            for line in lines:
                self._print("", printable(line))

    @property
    def elapsed(self) -> str:
        return duration(time.monotonic() - self._began)

    def _print(self, stamp: str, text: str) -> None:
        print(f"{stamp}  {text}" if stamp else text, file=sys.stderr, flush=True)


class _LiveProgress(_PlainProgress):
    def __init__(self, console: "Console") -> None:
        from rich.live import Live
        from rich.spinner import Spinner

        super().__init__()
        self._console = console
        self._spinner = Spinner("dots")
        self._activity = "starting"
        self._first: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self.display = Live(self, console=console, transient=True, redirect_stdout=False)

    def on_activity(self, text: str) -> None:
        self._activity = one_line(text)

    def on_metrics(self, metrics: Metrics, sizes: SuiteSizes) -> None:
        self._now = describe_metrics(metrics, sizes)
        self._first = self._first or self._now

    def decide(self, question: str) -> Answered | None:
        if not sys.stdin.isatty():
            return None
        with self._paused():
            click.echo(printable(question), err=True)
            choices = click.Choice(["approve", "revise", "later"])
            choice = click.prompt("Go ahead?", type=choices, err=True)
            if choice == "revise":
                return Answered(revise=click.prompt("What should change?", err=True))
            return Answered(approve=True) if choice == "approve" else None

    def confirm(self, question: str) -> bool | None:
        if not sys.stdin.isatty():
            return None
        with self._paused():
            return click.confirm(printable(question), err=True)

    @contextmanager
    def _paused(self) -> Iterator[None]:
        self.display.stop()
        try:
            yield
        finally:
            self.display.start()

    def __rich__(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        self._spinner.update(text=Text.assemble((self.elapsed, "dim"), "  ", self._activity))
        figures = short_metrics(self._first, self._now, "→")
        return Group(self._spinner, Text("  " + "   ".join(figures), "bold"))

    def _print(self, stamp: str, text: str) -> None:
        from rich.table import Table
        from rich.text import Text

        style = "yellow" if text.startswith(_WARNING_PREFIXES) else ""
        if text.startswith("kept"):
            style = "green"
        row = Table.grid(padding=(0, 2))
        row.add_column(no_wrap=True)
        row.add_column(overflow="fold")
        row.add_row(Text(stamp, "dim"), Text(text, style))
        self._console.print(row)


@contextmanager
def progress() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _PlainProgress()
        return
    from rich.console import Console

    observer = _LiveProgress(Console(stderr=True, highlight=False))
    observer.display.start()
    try:
        yield observer
    finally:
        with suppress(OSError):  # the terminal may be gone
            observer.display.stop()
