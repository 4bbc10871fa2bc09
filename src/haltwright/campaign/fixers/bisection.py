"""Finds, among edits that each change one file, those that the judge accepts together.

All are judged as one batch. If that fails, its findings and failing tests point at the edits to
hold back, and the rest are judged again. A batch is halved only when nothing points anywhere.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.fixers.failing_tests import FailingTest, Tracer, failing_tests
from haltwright.judge.change import Change, Permit
from haltwright.judge.guards import guard_objections
from haltwright.judge.judge import judge
from haltwright.model.text import count, one_line
from haltwright.model.verdict import Objection, Verdict

Edit = TypeVar("Edit")

_MOST_SEARCHES = (
    10  # if tests still fail after these, so many edits do harm that halving is quicker
)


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
    Once `give_up_after` edits have each failed a trial of their own, and they are more than those
    kept, all the rest are set aside.
    """
    search = _Search(
        campaign,
        [path_of(edit) for edit in edits],
        lambda chosen: apply([edits[index] for index in sorted(chosen)]),
        what,
        permit,
        tolerates,
        give_up_after,
    )
    search.run()
    kept = [edits[index] for index in sorted(search.kept)]
    set_aside = {edits[index]: reason for index, reason in sorted(search.set_aside.items())}
    return Bisected(search.candidate, search.verdict, kept, set_aside)


class _Search:
    """A bisection under way. Edits are known by their index in `paths`."""

    def __init__(
        self,
        campaign: Campaign,
        paths: Sequence[str],
        apply: Callable[[Iterable[int]], str],
        what: str,
        permit: Permit | None,
        tolerates: Callable[[Objection], bool],
        give_up_after: int | None,
    ) -> None:
        self._campaign, self._meter, self._base = campaign, campaign.meter, campaign.state.head
        self._paths, self._apply, self._what, self._permit = paths, apply, what, permit
        self._tracer = Tracer(self._meter, self._base, paths, self._with_kept)
        self._tolerates, self._give_up_after = tolerates, give_up_after
        self._searches = self._failed_alone = 0
        self._suspects: dict[int, list[FailingTest]] = {}  # held back until the rest are judged
        self.candidate, self.verdict = self._base, Verdict()
        self.kept: set[int] = set()
        self.set_aside: dict[int, str] = {}

    def run(self) -> None:
        waiting = [list(range(len(self._paths)))]
        while waiting:
            waiting += reversed(self._judge(waiting.pop()))
        confirmed = self._tracer.confirm(self._suspects)
        for edit, tests in list(self._suspects.items()):
            if edit in confirmed:
                others = [test.objection for test in tests if test != confirmed[edit]]
                self.set_aside[edit] = _reason([confirmed[edit].objection, *others])
            else:
                self._judge([edit])

    def _with_kept(self, edits: set[int]) -> str:
        budget.require_time(self._campaign)
        trial = self.kept | edits
        return self._apply(trial) if trial else self._base

    def _judge(self, group: list[int]) -> list[list[int]]:
        """Keep a group if the judge accepts it. Otherwise return the groups to try in its place."""
        if not group:
            return []
        if self._give_up_after and self._failed_alone >= max(self._give_up_after, len(self.kept)):
            self.set_aside |= dict.fromkeys(group, "not tried, since most of the others did harm")
            return []
        files = count(len({self._paths[edit] for edit in (*self.kept, *group)}), "file")
        self._campaign.observer.on_activity(f"trying {self._what} on {files}")
        candidate = self._with_kept(set(group))
        verdict = judge(
            self._meter, self._base, candidate, permit=self._permit, tolerates=self._tolerates
        )
        objections = tuple(found for found in verdict.findings if not self._tolerates(found))
        if not objections:
            self.candidate, self.verdict = candidate, verdict
            self.kept.update(group)
            return []
        verdict = verdict.replace(findings=objections)
        tests = failing_tests(self._meter, self._base, candidate, verdict)
        # A test that fails without its suspect has another cause, and so proves nothing about it.
        failed_again = set(tests)
        for edit, earlier in self._suspects.items():
            self._suspects[edit] = [test for test in earlier if test not in failed_again]
        if len(group) == 1:
            self._failed_alone += 1
            self.set_aside[group[0]] = _reason(verdict.findings_to("reject") or verdict.findings)
            return []
        return self._without_suspects(group, tests) or self._split(group, verdict)

    def _without_suspects(self, group: list[int], tests: list[FailingTest]) -> list[list[int]]:
        if not tests or self._searches >= _MOST_SEARCHES:
            return []
        self._searches += 1
        self._campaign.observer.on_activity(f"finding what breaks {count(len(tests), 'test')}")
        suspects = self._tracer.suspects(tests, group)
        self._suspects |= suspects
        return [[edit for edit in group if edit not in suspects]] if suspects else []

    def _split(self, group: list[int], verdict: Verdict) -> list[list[int]]:
        """The edits to files that no finding names go first, and then the others."""
        paths = {finding.path for finding in verdict.findings}
        named = [edit for edit in group if self._paths[edit] in paths]
        others = [edit for edit in group if self._paths[edit] not in paths]
        for edit in named:
            if objections := self._own_objections(edit, verdict):
                self.set_aside[edit] = _reason(objections)
        doubtful = [edit for edit in named if edit not in self.set_aside]
        if len(group) in (len(others), len(doubtful)):
            return [group[: len(group) // 2], group[len(group) // 2 :]]
        return [others, doubtful]

    def _own_objections(self, edit: int, verdict: Verdict) -> list[Objection]:
        """The guards' objections to a batch that this edit also meets with no other beside it."""
        budget.require_time(self._campaign)
        meter, alone = self._meter, self._apply([edit])
        change = Change.between(meter.repository, meter.config, self._base, alone, self._permit)
        own = {objection.id for objection in guard_objections(change)}
        return [
            objection
            for objection in verdict.findings
            if objection.id in own and objection.path == self._paths[edit]
        ]


def _reason(objections: Sequence[Objection]) -> str:
    lost = sum(objection.rule.startswith("test-") for objection in objections)
    scale = f"it breaks {count(lost, 'test')}; " if lost > 1 else ""
    return scale + one_line(objections[0].message, 300)
