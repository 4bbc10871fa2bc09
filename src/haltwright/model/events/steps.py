"""Events in the life of one step."""

from typing import Any

from haltwright.model.criterion import Metrics
from haltwright.model.events import Event
from haltwright.model.metric_text import Passed
from haltwright.model.summary import SetAside
from haltwright.model.text import count
from haltwright.model.verdict import Objection, Verdict, Waiver


class StepOpened(Event):
    kind = "step-opened"

    step: str
    base: str
    title: str
    task: str = ""
    focus: dict[str, Any] = {}  # what the protocol decided that this step is about
    continues: str = ""  # the unfinished step whose work this one starts from

    def headline(self) -> str:
        return f"step {self.step}: {self.title}"


class Judged(Event):
    """Its attachments are the logs of the checks that objected."""

    kind = "judged"

    key: str
    base: str
    candidate: str
    tree: str
    verdict: Verdict

    def headline(self) -> str:
        findings = self.verdict.findings_to("reject") or self.verdict.findings
        if not findings:
            return ""
        more = f" (and {count(len(findings) - 1, 'other finding')})" if findings[1:] else ""
        return f"{self.verdict.verdict}: {findings[0]}{more}"


class Landed(Event):
    """The branch moved to `commit`, which closes `steps`."""

    kind = "landed"

    steps: tuple[str, ...] = ()
    commit: str
    title: str
    by: str  # a role, `fixer`, `codemod` or `person`
    progress: bool
    metrics: Metrics
    uncollected: dict[str, int] = {}
    passed: Passed = {}
    waivers: tuple[Waiver, ...] = ()
    allowed: tuple[Objection, ...] = ()
    flaky: tuple[str, ...] = ()
    codemod: str = ""  # the key of the codemod whose edits these are
    verbatim: tuple[str, ...] = ()  # the files that are just as that codemod wrote them

    def headline(self) -> str:
        return f"kept {self.commit[:7]} {self.title}{'' if self.progress else ' (groundwork)'}"


class GaveUp(Event):
    """The step is closed, and nothing of it is kept."""

    kind = "gave-up"

    step: str
    reason: str
    blocked: bool = False  # it needs a person
    unanswered: bool = False  # a task's agent did not work, so the next run tries the task again
    objections: tuple[Objection, ...] = ()

    def headline(self) -> str:
        return f"step {self.step} {'blocked' if self.blocked else 'given up'}: {self.reason}"


class Escalated(Event):
    """Of the steps that are open, the run ends with this one's question. Answers are about it."""

    kind = "escalated"

    step: str  # with `/merge`, if the question is about its merge
    tree: str  # of the candidate


class FixSetAside(Event):
    kind = "fix-set-aside"

    fix: SetAside

    def headline(self) -> str:
        return f"set aside {self.fix}"


class FixersDone(Event):
    """No fixer has anything acceptable left to do on `commit`."""

    kind = "fixers-done"

    commit: str
