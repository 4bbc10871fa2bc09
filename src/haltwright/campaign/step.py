"""Makes one candidate: stages, then the judge, then reviewers, with repairs in between.

Every effect is recorded under a key, so after a crash the same code runs again and finds its
finished calls and verdicts in the ledger.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call, call
from haltwright.campaign.agent_calls.learnings_file import as_markdown
from haltwright.campaign.ask import Answer, ask
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import Gate, judged, logs_of, one_log
from haltwright.checks.fixes import run_formatter
from haltwright.judge.change import Permit
from haltwright.model.events.steps import StepOpened
from haltwright.model.reply import Reply
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Verdict, Waiver
from haltwright.system.globs import matches

_TRIES_BEFORE_HELP = 2


@dataclass(frozen=True)
class Work:
    step: StepOpened
    stages: tuple[str, ...]  # the roles that edit, in turn
    reviewers: tuple[str, ...] = ()
    arbiter: str = ""  # with no reviewers, the role that is asked if the judge says `review`
    quorum: int | None = None  # the approvals needed, if not all
    owes_diff: bool = True
    gate: Gate | None = None
    restarts: Mapping[str, str] = field(default_factory=dict)  # a remark's tag to its stage
    rounds_apart: bool = False  # whether reviews and red runs each have `attempts` of their own
    permit: Permit | None = None
    waivers: tuple[Waiver, ...] = ()  # what has been ruled on already, and is not asked again
    sensitive: bool = False
    model: str = ""  # for the stages, in place of the configured one
    log: str = ""  # if set, a repair gets the checks' logs as one file of this name
    context: Mapping[str, Any] = field(default_factory=dict)  # for the prompts
    templates: Mapping[str, str] = field(default_factory=dict)  # for roles that borrow a prompt
    reserved: tuple[str, ...] = ()  # paths that only we write; an agent's edits there are dropped
    start: str = ""  # a commit to go on from, in place of the base
    built: bool = False  # `start` is judged as it is, and the stages only repair it
    ruled: bool = False  # a person has ruled in place of a silent reviewer, who is not asked again


@dataclass(frozen=True)
class Handoff:
    role: str
    reply: Reply


@dataclass(frozen=True)
class Feedback:
    """Why an attempt was not kept."""

    problems: list[str]
    logs: dict[str, str] = field(default_factory=dict)
    objections: tuple[Objection, ...] = ()
    challenged: bool = False  # it was green, and reviewers sent it back
    stage: int = 0  # where the repair begins
    unanswered: bool = False  # a builder changed nothing, and failed or gave an empty reply


@dataclass(frozen=True)
class Good:
    candidate: str
    verdict: Verdict
    handoffs: tuple[Handoff, ...]
    waivers: tuple[Waiver, ...]


@dataclass(frozen=True)
class GivenUp:
    attempts: tuple[Feedback, ...]

    @property
    def reason(self) -> str:
        return one_line(self.attempts[-1].problems[0], 400)

    @property
    def unanswered(self) -> bool:
        return self.attempts[-1].unanswered

    @property
    def persistent(self) -> tuple[Objection, ...]:
        """The last attempt's objections from rules that objected to every attempt."""
        always = set.intersection(*({o.rule for o in each.objections} for each in self.attempts))
        return tuple(each for each in self.attempts[-1].objections if each.rule in always)


@dataclass(frozen=True)
class Blocked:
    reason: str
    files: tuple[str, ...] = ()  # what a builder says that it needs
    unanswered: bool = False  # a reviewer failed, so the candidate itself may be fine
    pending: Good | None = None  # the green candidate, as it would be if a person approved it


def step(campaign: Campaign, work: Work) -> Good | GivenUp | Blocked:
    attempt = _Attempts(campaign, work)
    failures: list[Feedback] = []
    for number in itertools.count(1):
        result = attempt.run(f"{work.step.step}/{number}", failures[-1] if failures else None)
        if not isinstance(result, Feedback):
            return result
        failures.append(result)
        alike = [f for f in failures if f.challenged == result.challenged or not work.rounds_apart]
        if len(alike) >= campaign.config.limits.attempts:
            break
    return GivenUp(tuple(failures))


class _Attempts:
    """The candidate and its handoffs, which each attempt takes over from the one before."""

    def __init__(self, campaign: Campaign, work: Work) -> None:
        self._campaign = campaign
        self._work = work
        self._base = work.step.base
        self._candidate = work.start or self._base
        self._handoffs: list[Handoff] = []
        self._made = 0

    def run(self, key: str, feedback: Feedback | None) -> Good | Blocked | Feedback:
        self._made += 1
        if (feedback or not self._work.built) and (stopped := self._build(key, feedback)):
            return stopped
        repository = self._campaign.repository
        tidying = run_formatter(self._campaign.meter, self._base, self._candidate)
        self._candidate = repository.edit(self._candidate, tidying)
        work = self._work
        judgement = judged(self._campaign, key, self._base, self._candidate, work.gate, work.permit)
        if rejections := judgement.verdict.findings_to("reject"):
            logs = {work.log: one_log(judgement.logs)} if work.log else judgement.logs
            return Feedback(list(map(str, rejections)), logs, tuple(rejections))
        return self._review(key, judgement.verdict)

    def _build(self, key: str, feedback: Feedback | None) -> Blocked | Feedback | None:
        campaign, work = self._campaign, self._work
        logs = logs_of(campaign, self._base) | self._learnings()
        logs |= feedback.logs if feedback else {}
        start = feedback.stage if feedback else 0
        del self._handoffs[start:]
        for role in work.stages[start:]:
            told = self._brief(role, feedback=feedback if role == work.stages[start] else None)
            hard = work.sensitive or self._made > _TRIES_BEFORE_HELP
            wanted = Call(f"{key}/{role}", role, self._candidate, told, work.step.task, logs, hard)
            finished = call(campaign, replace(wanted, base=self._base, model=work.model))
            self._candidate = self._without_reserved(finished.candidate)
            self._handoffs.append(Handoff(role, finished.reply))
            if finished.reply.blocked:
                return Blocked(finished.reply.blocked, finished.reply.files)
            trees = map(campaign.repository.tree_id, (self._base, self._candidate))
            if len(set(trees)) == 1 and (work.owes_diff or finished.failure):
                problem = f"the {role} changed nothing: {finished.complaint or 'it said nothing'}"
                return Feedback([problem], unanswered=finished.unanswered)
        return None

    def _without_reserved(self, candidate: str) -> str:
        repository, reserved = self._campaign.repository, self._work.reserved
        if not reserved or candidate == self._candidate:
            return candidate
        changes = repository.changes(self._base, candidate)
        return repository.edit(
            candidate, {each.path: each.old for each in changes if matches(each.path, reserved)}
        )

    def _review(self, key: str, verdict: Verdict) -> Good | Blocked | Feedback:
        work = self._work
        ruled = {waiver.objection.id for waiver in work.waivers}
        doubts = [doubt for doubt in verdict.findings_to("review") if doubt.id not in ruled]
        reviewers = work.reviewers or ((work.arbiter,) if work.arbiter and doubts else ())
        diff = self._campaign.repository.diff(self._base, self._candidate) if reviewers else ""
        listed = [f"`{doubt.id}` {doubt}" for doubt in doubts]
        questions = [
            Call(
                f"{key}/{role}-{seat}",
                role,
                self._candidate,
                self._brief(role, diff=diff, objections=listed, seat=seat),
                work.step.task,
                {"change.diff": diff, "objections.md": "\n".join(listed), **self._learnings()},
            )
            for seat, role in enumerate(reviewers, 1)
        ]
        answers = ask(self._campaign, questions, again=not work.ruled)
        if blocked := blocking(answers):
            waivers = tuple(Waiver(objection=doubt, by="person") for doubt in doubts)
            pending = Good(self._candidate, verdict, tuple(self._handoffs), waivers)
            return replace(blocked, pending=pending)
        approving = [answer for answer in answers if answer.approves]
        waived = {name: answer.role for answer in approving for name in answer.reply.waives}
        standing = tuple(doubt for doubt in doubts if doubt.id not in waived)
        if len(approving) >= (work.quorum or len(answers)) and not standing:
            waivers = tuple(Waiver(objection=doubt, by=waived[doubt.id]) for doubt in doubts)
            reviews = [Handoff(answer.role, answer.reply) for answer in answers]
            return Good(self._candidate, verdict, (*self._handoffs, *reviews), waivers)
        return self._challenge([answer for answer in answers if not answer.approves], standing)

    def _challenge(self, dissent: list[Answer], standing: tuple[Objection, ...]) -> Feedback:
        work = self._work
        problems, stages = [], {0} if standing else set()
        for answer in dissent:
            said = answer.reply.findings or [answer.reply.summary or "asked for a revision"]
            problems += [f"{answer.role}: {remark}" for remark in said]
            roles = [work.restarts.get(remark.tag) for remark in answer.reply.findings] or [None]
            stages |= {work.stages.index(role) if role in work.stages else 0 for role in roles}
        problems += map(str, standing)
        return Feedback(problems, objections=standing, challenged=True, stage=min(stages))

    def _learnings(self) -> dict[str, str]:
        return {"learnings.md": as_markdown(self._campaign)}

    def _brief(self, role: str, **context: Any) -> str:
        shared = {"step": self._work.step, "handoffs": self._handoffs, **self._work.context}
        template = self._work.templates.get(role, "")
        return brief(self._campaign, role, template, **shared, **context)


def blocking(answers: list[Answer]) -> Blocked | None:
    """Why these reviews need a person, if they do."""
    for answer in answers:
        if answer.reply.verdict == "escalate":
            said = "; ".join(filter(None, [answer.reply.summary, *map(str, answer.reply.findings)]))
            return Blocked(f"the {answer.role} escalated: {said or 'it gave no reason'}")
    silence = next((answer.silence for answer in answers if answer.silence), None)
    return Blocked(silence, unanswered=True) if silence else None
