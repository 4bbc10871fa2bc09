"""The text of a pull request, made from the ledger."""

import shlex
from collections.abc import Iterator, Sequence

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
from haltwright.model.text import count
from haltwright.system.repository import Repository
from haltwright.system.secrets import redact

# With six lists of this size, a body stays under GitHub's 65,536 characters.
_MOST_ITEMS = 20
_LONGEST_ITEM = 300
_LARGEST_FILES = 5


def is_worth_proposing(state: State) -> bool:
    ended = state.ended
    return bool(
        ended and ended.outcome in ("converged", "partial") and ended.head != state.started.base
    )


def certificate_of(ledger: Ledger, state: State) -> str:
    entry = state.last_entry(Ended)
    return ledger.attachments(entry)["certificate.json"] if entry else ""


def propose(ledger: Ledger, state: State, interfaces: Sequence[str]) -> Proposal:
    claims = Certificate.model_validate_json(certificate_of(ledger, state)).predicate
    repository = ledger.locations.repository
    landings = [
        each for each in state.all(Landed) if each.commit in (*claims.checkpoints, claims.head)
    ]
    parts = [
        _standing(claims),
        _metrics(claims),
        *_section("Interfaces that changed", interfaces),
        *_section("Read first", list(_risks(repository, claims))),
        *_section("Set aside", list(_left_out(ledger, state, claims))),
        *_section("Commits", [f"{each.commit[:7]} {each.title}" for each in landings]),
        *_section("Not checked", claims.unchecked),
        _how_to_verify(ledger, state),
    ]
    return Proposal(
        branch=ledger.locations.branch,
        head=claims.head,
        target=state.started.base_branch or "",
        title=sanitize_line(redact(f"Refactor: {state.config.goal or claims.name}"), 120),
        body="\n\n".join(filter(None, parts)),
    )


def _literal(text: str) -> str:
    return code_span(redact(text), _LONGEST_ITEM)


def _standing(claims: Predicate) -> str:
    basis = "measured" if claims.basis == "measured" else "judged by models, not measured"
    unfinished = "" if claims.outcome == "converged" else " **The work is not finished.**"
    cost = "is unknown" if claims.usd is None else f"was ${claims.usd:.2f}"
    return (
        f"Haltwright's campaign {_literal(claims.name)} ended {_literal(claims.outcome)} ({basis})."
        f"{unfinished} The cost {cost}.\n\nReason: {_literal(claims.reason)}"
    )


def _metrics(claims: Predicate) -> str:
    rows = []
    for name, before in claims.before.items():
        aims = [
            f"{_literal(each.comparison)} {'holds' if each.holds else '**does not hold**'}"
            for each in claims.criteria
            if each.metric == name
        ]
        after = claims.after.get(name, "not measured")
        rows.append(f"| {_literal(name)} | {before} | {after} | {', '.join(aims)} |")
    head = ["| Check | Before | After | Criterion |", "|---|---|---|---|"]
    return "\n".join(head + rows) if rows else ""


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        lines = [f"- {_literal(item)}" for item in items[:_MOST_ITEMS]]
        more = [f"- and {len(items) - _MOST_ITEMS} more"] if items[_MOST_ITEMS:] else []
        yield "\n".join([f"### {title}", "", *lines, *more])


def _risks(repository: Repository, claims: Predicate) -> Iterator[str]:
    """What the judge doubted and someone let through, and then the largest changes."""
    yield from (f"Regression: {without_advice(objection)}" for objection in claims.regressions)
    yield from list_waivers(claims, Config.parse(claims.config))
    options = ("-r", "-z", "--numstat", "--no-renames")
    sizes = []
    for line in repository.git.fields("diff-tree", *options, claims.base, claims.head):
        added, removed, path = line.split("\t", 2)
        sizes.append((int(added) + int(removed) if added.isdigit() else 0, path))
    for size, path in sorted(sizes, key=lambda each: -each[0])[:_LARGEST_FILES]:
        yield f"{path}: {count(size, 'line')} changed"


def _left_out(ledger: Ledger, state: State, claims: Predicate) -> Iterator[str]:
    yield from map(str, claims.set_aside)
    tasks = summarise(ledger.locations, state, live=False).tasks
    for task in (each for each in tasks if each.status != "merged"):
        yield f"{task.id} ({task.title}) is {task.status}. {task.reason}"
    if not tasks:
        yield from (each.headline() for each in state.all(GaveUp))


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
