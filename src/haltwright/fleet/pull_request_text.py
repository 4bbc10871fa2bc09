"""Writes the title and body of a pull request from the ledger."""

import shlex
from collections.abc import Iterator, Sequence

from haltwright.api.open_campaign import certificate_text
from haltwright.campaign.certificate.claims import without_advice
from haltwright.campaign.certificate.unchecked import list_waivers
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.state import State
from haltwright.ledger.summary import summarise
from haltwright.model.certificate import Certificate, Predicate
from haltwright.model.config import Config
from haltwright.model.events.campaign import Ended
from haltwright.model.events.steps import GaveUp, Landed
from haltwright.model.fleet import Proposal
from haltwright.model.forge_text import code_span, sanitize_line
from haltwright.model.metric_text import metric_changes
from haltwright.model.summary import Summary
from haltwright.model.text import count, first_lines
from haltwright.system.repository import Repository
from haltwright.system.secrets import redact

# With seven lists of this size, a body stays under GitHub's 65,536 characters.
_MOST_ITEMS = 20
_LONGEST_ITEM = 300
_LARGEST_FILES = 5


def propose(ledger: Ledger, state: State, interfaces: Sequence[str]) -> Proposal:
    claims = Certificate.model_validate_json(certificate_text(ledger, state)).predicate
    repository = ledger.locations.repository
    kept = (*claims.checkpoints, claims.head)
    landings = [landed for landed in state.all(Landed) if landed.commit in kept]
    summary = summarise(ledger.locations, state, live=False)
    parts = [
        _outcome(claims),
        _metrics_table(claims, summary),
        _section("Interfaces that changed", interfaces),
        _section("Read first", list(_risks(repository, claims))),
        _section("Codemods", [str(use) for use in claims.codemods if use.exact]),
        _section("Reviewers noted", [str(remark) for remark in summary.remarks]),
        _section("Set aside", list(_left_out(summary, state, claims))),
        _section("Commits", [f"{landed.commit[:7]} {landed.title}" for landed in landings]),
        _section("Not checked", claims.unchecked),
        _how_to_verify(ledger, state),
    ]
    return Proposal(
        branch=ledger.locations.branch,
        head=claims.head,
        target=state.started.base_branch or "",
        title=sanitize_line(redact(f"Refactor: {state.config.goal or claims.name}"), 120),
        body="\n\n".join(part for part in parts if part),
    )


def _code(text: str) -> str:
    return code_span(redact(text), _LONGEST_ITEM)


def _outcome(claims: Predicate) -> str:
    basis = "measured" if claims.basis == "measured" else "judged by models, not measured"
    unfinished = "" if claims.outcome == "converged" else " **The work is not finished.**"
    cost = "is unknown" if claims.usd is None else f"was ${claims.usd:.2f}"
    return (
        f"Haltwright's campaign {_code(claims.name)} ended {_code(claims.outcome)} ({basis})."
        f"{unfinished} The cost {cost}.\n\nReason: {_code(claims.reason)}"
    )


def _metrics_table(claims: Predicate, summary: Summary) -> str:
    rows = []
    for name, before, after in metric_changes(summary):
        aims = [
            f"{_code(aim.comparison)} {'holds' if aim.holds else '**does not hold**'}"
            for aim in claims.criteria
            if aim.metric == name
        ]
        rows.append(f"| {_code(name)} | {before} | {after} | {', '.join(aims)} |")
    head = ["| Check | Before | After | Criterion |", "|---|---|---|---|"]
    return "\n".join(head + rows) if rows else ""


def _section(title: str, items: Sequence[str]) -> str:
    lines = first_lines([_code(item) for item in items], _MOST_ITEMS)
    return "\n".join([f"### {title}", "", *(f"- {line}" for line in lines)]) if lines else ""


def _risks(repository: Repository, claims: Predicate) -> Iterator[str]:
    """Yields regressions, objections that were waived or allowed, and the largest changes."""
    yield from (f"Regression: {without_advice(objection)}" for objection in claims.regressions)
    yield from list_waivers(claims, Config.parse(claims.config))
    options = ("-r", "-z", "--numstat", "--no-renames")
    sizes = []
    for line in repository.git.fields("diff-tree", *options, claims.base, claims.head):
        added, removed, path = line.split("\t", 2)
        sizes.append((int(added) + int(removed) if added.isdigit() else 0, path))
    for size, path in sorted(sizes, key=lambda pair: -pair[0])[:_LARGEST_FILES]:
        yield f"{path}: {count(size, 'line')} changed"


def _left_out(summary: Summary, state: State, claims: Predicate) -> Iterator[str]:
    yield from map(str, claims.set_aside)
    tasks = summary.tasks
    for task in tasks:
        if task.status != "merged":
            yield f"{task.id} ({task.title}) is {task.status}. {task.reason}"
    if not tasks:
        yield from (gave_up.headline() for gave_up in state.all(GaveUp))


def _how_to_verify(ledger: Ledger, state: State) -> str:
    entry, locations = state.last_entry(Ended), ledger.locations
    assert entry
    commands = [
        shlex.join(["git", "fetch", "origin", locations.ledger]),
        f"git show {entry.commit}:certificate.json > certificate.json",
        "haltwright verify certificate.json",
    ]
    consent = "It asks before it runs a command that is not this repository's own; `--yes` agrees."
    return "\n".join(["### Verify it", "", "```sh", *commands, "```", "", consent])
