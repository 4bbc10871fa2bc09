"""Says in a few lines what a drafted config will measure, allow and call done."""

from collections.abc import Iterator, Sequence

from haltwright.api.init import Proposal
from haltwright.ledger.state import State
from haltwright.model.config import Config
from haltwright.model.config.checks import Check
from haltwright.model.events.calls import CallFinished
from haltwright.model.plan import Plan
from haltwright.model.text import count, first_lines, one_line, short_list

_MOST_LISTED = 8


def overview(proposal: Proposal, plan: Plan | None, drafting: State) -> list[str]:
    config = Config.parse(proposal.table)
    lines = ["Measured, with today's values:"]
    for name, value in proposal.in_words.items():
        lines.append(f"  {name}: {value}  ({_describe(config.checks[name])})")
    if not any(result.kind in ("tests", "exit") for result in proposal.measured.values()):
        lines.append("  No tests were found, so nothing checks behaviour.")
    lines += _permissions(config)
    if plan:
        lines.append(f"Plan, in {config.plan}:")
        tasks = [f"{task.id} {one_line(task.title, 90)}" for task in plan.tasks]
        lines += [f"  {line}" for line in first_lines(tasks, _MOST_LISTED)]
    lines.append(f"Done means: {'; '.join(_conditions(config, proposal, plan))}.")
    if config.protocol == "phases" and config.mode == "gated":
        lines.append("Each phase will wait for your approval.")
    cost = "cost unknown" if drafting.usd is None else f"${drafting.usd:.2f}"
    return [
        *lines,
        f"Agents took {count(len(drafting.all(CallFinished)), 'call')} this time, {cost}.",
    ]


def _describe(check: Check) -> str:
    what = check.run or check.pattern or f"the measure {check.measure}"
    limit = "" if check.limit is None else f", with a limit of {check.limit},"
    paths = f" in {_listed(check.paths)}" if check.paths else ""
    return one_line(f"{what}{limit}{paths}".removesuffix(","))


def _permissions(config: Config) -> Iterator[str]:
    scope, expect = config.scope, config.expect
    places = [f"{_listed(scope.roots)}, with their importers and tests"] if scope.roots else []
    if others := list(dict.fromkeys([*scope.allow, *expect.config])):
        places.append(_listed(others))
    forbidden = f", but never {_listed(scope.forbid)}" if scope.forbid else ""
    is_limited = scope.roots or scope.allow
    yield f"May change: {'; '.join(places) if is_limited else 'any file'}{forbidden}."
    if scope.dependencies:
        yield f"May add the packages: {_listed(scope.dependencies)}."
    removable = {
        "the names": expect.symbols,
        "the tests": expect.tests,
        "settings in": expect.config,
    }
    kinds = [f"{kind} {_listed(items)}" for kind, items in removable.items() if items]
    yield f"May be removed: {'; '.join(kinds) or 'no test and no public name'}."
    if config.drift.api:
        yield f"Must stay: the public API of {_listed(config.drift.api)}."


def _conditions(config: Config, proposal: Proposal, plan: Plan | None) -> Iterator[str]:
    if plan:
        noun = "phase" if config.protocol == "phases" else "task"
        yield f"{count(len(plan.tasks), noun)} merged"
    if config.protocol == "spec":
        yield "two audits in a row find nothing, which models judge"
    for aim in config.criterion:
        yield f"{aim}{' (holds already)' if aim.holds(proposal.before) else ''}"
    if config.open_goal:
        yield "a scout finds no more to improve, which a model judges"
    yield "no check is worse"


def _listed(items: Sequence[str]) -> str:
    return one_line(short_list(items, _MOST_LISTED), 400)
