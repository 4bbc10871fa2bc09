"""Formats a fleet's results as text, as CSV, and as a table that follows a live run."""

import csv
import io
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from haltwright.model.fleet import Result
from haltwright.model.metric_text import describe_metrics
from haltwright.model.text import first_lines, one_line
from haltwright.report.summaries import short_metrics

_SHOWN_WITHOUT_REASON = ("converged", "waiting")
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
    rows = []
    for result in results:
        before = describe_metrics(result.before, result.tests_before)
        after = describe_metrics(result.after, result.tests_after)
        figures = ", ".join(short_metrics(before, after, "->"))
        rows.append((one_line(result.repository, 70), result.outcome, figures, _note(result)))
    widths = [max((len(row[column]) for row in rows), default=0) for column in range(3)]
    for *cells, note in rows:
        yield "  ".join([*map(str.ljust, cells, widths), note]).rstrip()


def overview(results: Sequence[Result]) -> Iterator[str]:
    yield from table(results)
    if changed := [result for result in results if result.interfaces]:
        yield "\nInterfaces that changed:"
    for result in changed:
        lines = first_lines(result.interfaces, _MOST_INTERFACES)
        yield from (f"  {one_line(result.repository)}: {one_line(line)}" for line in lines)
    yield f"\n{tally(results)}"


def as_csv(results: Sequence[Result]) -> str:
    checks = dict.fromkeys(name for result in results for name in (*result.before, *result.after))
    keys = ("repository", "outcome", "reason", "branch", "head", "usd", "pull_request")
    figures = [f"{when}.{name}" for name in checks for when in ("before", "after")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*keys, "interfaces", *figures])
    for result in results:
        run = result.as_json()
        cells = [*(run[key] for key in keys), "; ".join(result.interfaces)]
        cells += [run[when].get(name) for name in checks for when in ("before", "after")]
        writer.writerow(map(_escape_formula, cells))
    return text.getvalue()


def follow(read: Callable[[], Sequence[Result]], is_live: Callable[[], bool]) -> None:
    """Redraws the table until the run ends. Running repositories come first, as not all may fit."""
    from rich.live import Live
    from rich.text import Text

    with Live(auto_refresh=False, transient=True) as display:
        while is_live():
            results = sorted(read(), key=lambda row: (row.outcome != "running", not _note(row)))
            lines = [tally(results), "", *table(results[: max(1, display.console.height - 3)])]
            display.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)
            time.sleep(1)


def _note(result: Result) -> str:
    reason = "" if result.outcome in _SHOWN_WITHOUT_REASON else result.reason
    judged = "judged, not measured" if result.summary and result.summary.basis != "measured" else ""
    problem = result.pull_request_error and f"no pull request: {result.pull_request_error}"
    return one_line(f"{judged} {problem or result.pull_request or ''} {reason}", 300)


def _escape_formula(cell: object) -> object:
    """Quotes text that a spreadsheet would take for a formula."""
    if not isinstance(cell, str):
        return cell
    text = one_line(cell, 2000)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
