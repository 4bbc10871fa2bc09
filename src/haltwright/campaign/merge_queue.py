"""The merge queue. Green alone is not green together, so the merged tree is what gets judged.

Waiting merges are judged as one batch, which is halved on red. One that is red by itself, conflicts
or needs a ruling becomes a step on the branch's head. Only one thread may merge at a time.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import Gate, judged, measured
from haltwright.campaign.step import Blocked, GivenUp, Good, Work, step
from haltwright.model.events.steps import Landed
from haltwright.model.forge_text import commit_message
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Verdict, Waiver
from haltwright.system.repository import merge_trees

_MARKER = re.compile(r"^(?:<{7}|>{7}) [0-9a-f]{40}", re.MULTILINE)


@dataclass(frozen=True)
class Merge:
    """`work` is the open step that the merge closes.

    Its gate must pass on the merged tree, its stages repair a red one, and its reviewers read any
    repair or resolution.
    """

    work: Work
    tip: str  # becomes the merge commit's second parent
    subject: str
    waivers: tuple[Waiver, ...] = ()
    closes: tuple[str, ...] = ()  # other steps whose work the tip holds
    reviewed: bool = False  # the reviewers also read a merge that is clean and green
    sent_back: bool = False  # by a person, so the stages work on it even if it is clean and green
    # Files of our own for the merge commit, given its first parent. The judge never sees them.
    bookkeeping: Callable[[str], Mapping[str, bytes]] = lambda _: {}


Outcome = tuple[Merge, Landed | GivenUp | Blocked]


def packed(campaign: Campaign, base: str, good: Good, title: str) -> str:
    """A candidate as one commit on its base. Its failed attempts stay behind in the attic."""
    said = [f"- {each.role}: {each.reply.summary}" for each in good.handoffs if each.reply.summary]
    text = commit_message(title, "\n".join(said))
    return campaign.repository.recommit(good.candidate, [base], text)


def merge(campaign: Campaign, waiting: Sequence[Merge]) -> Iterator[Outcome]:
    """Merge in order. The step of a merge that fails stays open, for the caller to close."""
    while waiting:
        trials = _clean_run(campaign, waiting)
        batch, waiting = waiting[: len(trials) or 1], waiting[len(trials) or 1 :]
        if trials and (landed := _together(campaign, batch, trials)):
            yield from ((each, landed) for each in batch)
        elif half := len(batch) // 2:
            yield from merge(campaign, batch[:half])
            yield from merge(campaign, batch[half:])
        else:
            yield batch[0], _alone(campaign, batch[0])


def commit_own(
    campaign: Campaign, files: Mapping[str, bytes], title: str, waivers: Sequence[Waiver] = ()
) -> None:
    """Put files of our own on the branch, such as a plan or records, if that changes anything."""
    repository, state = campaign.repository, campaign.state
    tree = repository.tree(state.head)
    changed = {path: content for path, content in files.items() if tree.read(path) != content}
    if changed or waivers:
        commit = repository.recommit(
            repository.write(state.head, changed), [state.head], commit_message(title)
        )
        last = state.last(Landed) or state.started
        kept = Landed(
            commit=commit, title=title, by="haltwright", progress=True, metrics=last.metrics
        )
        campaign.record(
            kept.replace(uncollected=last.uncollected, passed=last.passed, waivers=tuple(waivers))
        )


def _clean_run(campaign: Campaign, waiting: Sequence[Merge]) -> list[str]:
    """Trial merges, each on the one before, up to the first that needs a step of its own."""
    commits = [campaign.state.head]
    for each in itertools.takewhile(lambda it: not (it.reviewed or it.work.permit), waiting):
        trial, conflicts = _trial(campaign, commits[-1], each.tip)
        if conflicts:
            break
        commits.append(trial)
    return commits[1:]


def _trial(campaign: Campaign, ours: str, theirs: str) -> tuple[str, tuple[str, ...]]:
    merged = merge_trees(campaign.repository, ours, theirs)
    return campaign.repository.commit(merged.tree, [ours, theirs], "A merge"), merged.conflicts


def _together(campaign: Campaign, batch: Sequence[Merge], trials: list[str]) -> Landed | None:
    def gates(candidate: str, verdict: Verdict) -> Iterator[Objection]:
        for each in batch:
            yield from each.work.gate(candidate, verdict) if each.work.gate else ()

    key = f"merge/{' '.join(each.work.step.step for each in batch)}"
    verdict = judged(campaign, key, campaign.state.head, trials[-1], gates).verdict
    waivers = [waiver for each in batch for waiver in each.waivers]
    waived = {waiver.objection.id for waiver in waivers}
    if verdict.verdict == "reject" or any(each.id not in waived for each in verdict.findings):
        return None
    return _land(campaign, batch, trials, verdict, waivers)


def _alone(campaign: Campaign, one: Merge) -> Landed | GivenUp | Blocked:
    head, work = campaign.state.head, one.work
    trial, conflicts = _trial(campaign, head, one.tip)
    opened = work.step.replace(step=f"{work.step.step}/merge", base=head)
    built = not (conflicts or one.sent_back)
    work = replace(work, step=opened, start=trial, built=built, waivers=one.waivers)
    if conflicts:
        campaign.observer.on_message(f"conflict in {', '.join(conflicts)}: {one.subject}")
        sides = {"ours": head, "theirs": one.tip, "fork": one.work.step.base}
        context = {**work.context, "conflict": {"paths": conflicts, **sides}}
        gate = _resolved(campaign, conflicts, work.gate)
        work = replace(work, stages=("resolver",), gate=gate, context=context, owes_diff=True)
    result = step(campaign, work)
    if not isinstance(result, Good):
        return result
    waivers = {each.objection.id: each for each in (*one.waivers, *result.waivers)}
    return _land(campaign, [one], [result.candidate], result.verdict, list(waivers.values()))


def _resolved(campaign: Campaign, conflicts: Sequence[str], then: Gate | None) -> Gate:
    def gate(candidate: str, verdict: Verdict) -> list[Objection]:
        tree = campaign.repository.tree(candidate)
        return [
            Objection.of("conflict", "reject", "The conflict markers are still there.", path=path)
            for path in conflicts
            if _MARKER.search(tree.text(path))
        ] or list(then(candidate, verdict) if then else ())

    return gate


def _land(
    campaign: Campaign,
    batch: Sequence[Merge],
    trials: Sequence[str],
    verdict: Verdict,
    waivers: Sequence[Waiver],
) -> Landed:
    repository, head = campaign.repository, campaign.state.head
    ours: dict[str, bytes] = {}
    for each, trial in zip(batch, trials, strict=True):
        ours |= each.bookkeeping(head)
        written = repository.write(trial, ours)
        head = repository.recommit(written, [head, each.tip], commit_message(each.subject))
    return campaign.record(
        Landed(
            steps=tuple(name for each in batch for name in (each.work.step.step, *each.closes)),
            commit=head,
            title=one_line("; ".join(each.subject for each in batch)),
            by="queue",
            progress=True,
            waivers=tuple(waivers),
            **measured(campaign, trials[-1], verdict),
        )
    )
