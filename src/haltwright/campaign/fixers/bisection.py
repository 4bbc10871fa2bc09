"""Finds, among edits that each change one file, those that the judge accepts together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.judge.change import Permit
from haltwright.judge.judge import judge
from haltwright.model.text import count, one_line
from haltwright.model.verdict import Objection, Verdict

Edit = TypeVar("Edit")


@dataclass
class Bisected(Generic[Edit]):
    """`candidate` holds the edits in `kept`, and `verdict` is the whole judge's verdict on it."""

    candidate: str
    verdict: Verdict = field(default_factory=Verdict)
    kept: list[Edit] = field(default_factory=list)
    set_aside: dict[Edit, str] = field(default_factory=dict)  # with the reason for each


def bisect(
    campaign: Campaign,
    edits: Sequence[Edit],
    *,
    apply: Callable[[Sequence[Edit]], str],
    what: str,
    path_of: Callable[[Edit], str] = str,
    permit: Permit | None = None,
    tolerates: Callable[[Objection], bool] = lambda objection: False,
    give_up_after: int | None = None,
) -> Bisected[Edit]:
    """Keep the edits that the judge has no objection to. Nothing is recorded or landed.

    `apply` commits some of the edits on the campaign's head. An edit is a path, or anything
    hashable for which `path_of` gives one. `what` names the edits on screen.
    An objection that the caller `tolerates` stays in the verdict, and sets nothing aside.
    Once `give_up_after` edits are set aside, and more than are kept, so are all the rest.
    """
    base = campaign.state.head
    result: Bisected[Edit] = Bisected(base)

    def add(group: list[Edit]) -> None:
        if not group:
            return
        if give_up_after and len(result.set_aside) >= max(give_up_after, len(result.kept)):
            result.set_aside |= dict.fromkeys(group, "not tried, since most of the others did harm")
            return
        budget.require_time(campaign)
        trial = [*result.kept, *group]
        files = count(len(set(map(path_of, trial))), "file")
        campaign.observer.on_activity(f"trying {what} on {files}")
        candidate = apply(trial)
        verdict = judge(campaign.meter, base, candidate, permit=permit)
        objections = tuple(found for found in verdict.findings if not tolerates(found))
        if not objections:
            result.candidate, result.verdict, result.kept = candidate, verdict, trial
        elif len(group) == 1:
            result.set_aside[group[0]] = _reason(Verdict(findings=objections))
        else:
            named = {finding.path for finding in objections}
            suspects = [edit for edit in group if path_of(edit) in named]
            if not 0 < len(suspects) < len(group):
                suspects = group[len(group) // 2 :]
            add([edit for edit in group if edit not in suspects])
            add(suspects)

    add(list(edits))
    return result


def _reason(verdict: Verdict) -> str:
    findings = verdict.findings_to("reject") or verdict.findings
    lost = sum(finding.rule.startswith("test-") for finding in findings)
    scale = f"it breaks {count(lost, 'test')}; " if lost > 1 else ""
    return scale + one_line(findings[0].message, 300)
