"""A fleet's results as text, CSV, and a table that follows a live run."""

import csv
import io
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from haltwright.model.fleet import Result
from haltwright.model.text import one_line

_UNREMARKABLE = ("converged", "waiting")
_MOST_INTERFACES = 5


def tally(results: Sequence[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    parts = [f"{number} {outcome}" for outcome, number in counts.most_common()]
    spent = sum(result.spent for result in results)
    if any(result.usd is None for result in results):
        parts.append(f"${spent:.2f} and calls of unknown price" if spent else "cost unknown")
    elif spent:
        parts.append(f"${spent:.2f}")
    return ", ".join(parts)


def table(results: Sequence[Result]) -> Iterator[str]:
    rows = [(one_line(r.repository, 70), r.outcome, _figures(r), _note(r)) for r in results]
    widths = [max((len(row[column]) for row in rows), default=0) for column in range(3)]
    for *cells, note in rows:
        yield "  ".join([*map(str.ljust, cells, widths), note]).rstrip()


def overview(results: Sequence[Result]) -> Iterator[str]:
    yield from table(results)
    if changed := [result for result in results if result.interfaces]:
        yield "\nInterfaces that changed:"
    for result in changed:
        shown, rest = result.interfaces[:_MOST_INTERFACES], result.interfaces[_MOST_INTERFACES:]
        lines = [*shown, *([f"and {len(rest)} more"] if rest else [])]
        yield from (f"  {one_line(result.repository)}: {one_line(line)}" for line in lines)
    yield f"\n{tally(results)}"


def as_csv(results: Sequence[Result]) -> str:
    checks = list(dict.fromkeys(name for r in results for name in (*r.before, *r.after)))
    keys = ("repository", "outcome", "reason", "branch", "head", "usd", "pull_request")
    figures = [f"{when}.{name}" for name in checks for when in ("before", "after")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*keys, "interfaces", *figures])
    for result in results:
        run = result.as_json()
        cells = [*(run[key] for key in keys), "; ".join(result.interfaces)]
        cells += [run[when].get(name) for name in checks for when in ("before", "after")]
        writer.writerow(map(_inert, cells))
    return text.getvalue()


def follow(read: Callable[[], Sequence[Result]], is_live: Callable[[], bool]) -> None:
    """Redraw until the run ends. Running repositories come first, as not all may fit."""
    from rich.live import Live
    from rich.text import Text

    with Live(auto_refresh=False, transient=True) as display:
        while is_live():
            results = sorted(read(), key=lambda r: (r.outcome != "running", not _note(r)))
            lines = [tally(results), "", *table(results[: max(1, display.console.height - 3)])]
            display.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)
            time.sleep(1)


def _figures(result: Result) -> str:
    before = result.before
    return ", ".join(
        f"{name} {value}"
        if before.get(name, value) == value
        else f"{name} {before[name]} -> {value}"
        for name, value in result.after.items()
    )


def _note(result: Result) -> str:
    reason = "" if result.outcome in _UNREMARKABLE else result.reason
    judged = "judged, not measured" if result.summary and result.summary.basis != "measured" else ""
    problem = result.pull_request_error and f"no pull request: {result.pull_request_error}"
    return one_line(" ".join(filter(None, [judged, problem or result.pull_request, reason])), 300)


def _inert(cell: object) -> object:
    """A spreadsheet would take text that starts so for a formula."""
    if not isinstance(cell, str):
        return cell
    text = one_line(cell, 2000)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
