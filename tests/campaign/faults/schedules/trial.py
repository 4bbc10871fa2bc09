"""Plays one schedule on a real campaign, and holds each result to the oracle."""

import json
import re
import subprocess
from pathlib import Path

from tests.campaign.faults.schedules import oracle, world
from tests.campaign.faults.schedules.forking import KILLED, run_forked
from tests.campaign.faults.schedules.oracle import Violation, require
from tests.support.project import Project

_LAST_RUNS = 4  # enough for two gates and one escalation
_OLD_TESTS_FAIL = "`test-rewritten` needs a review"
# Text in the ledger, and the event that it shows.
_SIGNS = {
    '"parallel": true': "steps: side by side",
    '"kind": "escalated"': "steps: one of several escalated",
    '"by": "codemod"': "codemod: landed",
    '"kind": "codemod-set-aside"': "codemod: partly set aside",
    '"kind": "codemod-dropped"': "codemod: dropped",
}


class Trial:
    """A step is a list: the name of a method, then its arguments."""

    def __init__(self, folder):
        self.project = Project(folder)
        self.project.env["TMPDIR"] = str(folder)
        self.world = Project(folder, "world")
        self.steps = []
        self.log = []
        self.seen = set()
        self.violation = None
        self.ending = None  # the summary of the last `run` or `update` that came to an end
        self.certificate = None
        self.escalated = []  # files of the work that the last step left waiting for a ruling
        self.main_files = []
        self.dropped_files = []
        self.forgotten_commits = 0
        self.base_may_look_red = False

    def play(self, *step):
        """After a violation the remaining steps are ignored."""
        if self.violation:
            return
        self.steps.append(list(step))
        if step[0] != "answer":
            self.escalated = []
        try:
            getattr(self, step[0])(*step[1:])
            self._check_nothing_is_lost()
        except Violation as violation:
            self.violation = violation

    def start(self, protocol, suite, edits, verdicts):
        self.suite, self.has_plan = suite, "plan" in world.PROTOCOLS[protocol]
        self.seen.add(f"protocol: {protocol}")
        self.seen.add(f"suite: {suite}")
        self.world.write(world.outside_files(self.world.path))
        if protocol == "loop-codemod":
            self.world.write(world.codemod_files(first=len(edits) + len(verdicts)))
        for number, edit in enumerate(edits, 1):
            self._on(f"edit-{number}", f"fired 'edit: {edit}'; {world.EDITS[edit]}")
        for number, verdict in enumerate(verdicts, 1):
            self._on(f"review-{number}", f"fired 'verdict: {verdict}'; verdict={verdict}")
        self.project.create(world.project_files(self.world.path, protocol, suite))
        self.project.git("tag", "v1")
        self._commit_on_main()
        self._stash()
        self.project.write({"draft": "Not committed yet.\n"})
        self.belongings = oracle.belongings(self.project)

    def run(self, faults):
        return self._advance("run", faults)

    def update(self, faults):
        if self._advance("update", faults) == "converged":
            files = oracle.files_of(self.project, self.ending["head"])
            require(files.isdisjoint(self.dropped_files), "a commit dropped from main came back")
            require(files.issuperset(self.main_files), "`update` left out a commit of main")

    def answer(self, answers):
        """If the answers are about escalated work, the run goes on, and the last ruling stands."""
        escalated, ruling = self.escalated, None
        for answer in answers:
            if answer == "approve" and self.ending and _OLD_TESTS_FAIL in self.ending["reason"]:
                answer = "revise"  # to approve after that warning would be the person's own break
            if self._haltwright("answer", *world.ANSWERS[answer]).code == 0:
                self.seen.add(f"answer: {answer}")
                ruling = ruling if answer == "note" else answer
        if not (escalated and ruling):
            return
        was_parallel = self.ending["reason"].startswith("In step")
        outcome = self.run([])
        self.seen.add(f"ruling: {ruling}")
        if ruling == "approve" and was_parallel and "/merge/" in self._ledger():
            return  # approved work must still pass its merge
        if ruling == "revise" and was_parallel and outcome == "blocked":
            return  # another step's question comes before the retry
        if ruling == "approve":
            for path in escalated:
                require(self.project.git("log", "--branches", "--", path), "approved work is gone")
        else:
            briefs = (self.world.path / "briefs").read_text()
            require(world.ANSWERS["revise"][1] in briefs, "`--revise` reached no agent")

    def clean(self, forget):
        result = self._haltwright("clean", *["--campaign"] * forget)
        if result.code == 0:
            self.seen.add("command: clean --campaign" if forget else "command: clean")
        if result.code == 0 and forget:
            self.forgotten_commits = len(self._lines("commits"))
            self.ending = self.certificate = None
            (self.world.path / "called").unlink(missing_ok=True)

    def person(self, action):
        if action.startswith("branch-"):
            script = ["sh", self.world.path / "person", action]
            if subprocess.run(script, env=self.project.env, timeout=60).returncode:
                return  # there is no branch yet
        elif action == "stash":
            self._stash()
        elif action == "main-commit":
            self._commit_on_main()
        elif action == "main-rewrite":
            self.project.git("reset", "--quiet", "--hard", "HEAD~")
            self.dropped_files.append(self.main_files.pop())
            self._commit_on_main()
        self.seen.add(f"person: {action}")
        self.belongings = oracle.belongings(self.project)

    def verify(self):
        """The last certificate holds, and does not if unfinished work is called converged."""
        if not self.certificate:
            return
        self._calm_down()
        certificate, self.certificate = self.certificate, None
        claims = certificate["predicate"]
        if claims["outcome"] == "converged" or self.was_undisturbed:
            result = self._verify(certificate)
            require(result.code == 0, f"`verify` refuses a true `{claims['outcome']}`", result.out)
            self.seen.add("verify: held")
        if claims["outcome"] != "converged" and (reasons := self._reasons_not_done(claims["head"])):
            grade = "EXACT" if claims["basis"] == "measured" else "JUDGED"
            claims.update(outcome="converged", halting_certificate=grade)
            code = self._verify(certificate).code
            require(code == 1, "`verify` accepts a forged `converged`", reasons[0])
            self.seen.add("verify: refused a forgery")

    def finish(self):
        """With no more faults and a helpful person, the campaign must be able to go on."""
        for event in self.world.path.glob("on/*"):
            event.unlink()
        reasons = []
        for _ in range(_LAST_RUNS):
            outcome = self.run([])
            require(outcome != "failed", "the campaign cannot be resumed", self.log[-1])
            if outcome == "converged" or self.log[-1] in reasons:
                break
            reasons.append(self.log[-1])
            self.answer(["approve" if outcome == "blocked" else "note"])
        self.seen.add(f"end: {outcome}")
        self.verify()

    def events(self):
        """What really happened, as opposed to what the schedule had ready."""
        return self.seen | set(self._lines("fired"))

    def _advance(self, command, faults):
        """Each fault is a name, what is counted, and the count at which it strikes."""
        self.world.write({f"count/{counted}": "0\n" for counted in world.PER_COMMAND})
        self.world.write({"lost-races": "", "escalated": "", "briefs": ""})
        (self.world.path / "steady").unlink(missing_ok=True)
        kill_at = None
        for fault, counted, number in faults:
            if counted == "process":
                kill_at = number
            else:
                self._on(f"{counted}-{number}", f"{world.FAULTS[fault]} && fired 'fault: {fault}'")
        commits, flakes = self._lines("commits"), self._lines("fired").count("fault: flake")
        result = self._haltwright(command, kill_at=kill_at)
        self._calm_down()
        outcome = "killed" if result.code == KILLED else result.json["outcome"]
        self.seen.add(f"{command}: {outcome}")
        is_waiting = outcome == "blocked" and commits == self._lines("commits")
        self.escalated = self._escalated_files(result.json["reason"]) if is_waiting else []
        self.seen.update(name for sign, name in _SIGNS.items() if sign in self._ledger())
        if result.code in (0, 1, 3):
            self._note_ending(result.json, undisturbed=not faults)
        # Two flakes look like a test that is red at the base. A break of that test can then land,
        # and it is only `converged` that must not be said of it.
        self.base_may_look_red |= self._lines("fired").count("fault: flake") - flakes > 1
        broken = not self.base_may_look_red and oracle.broken_branches(self.project)
        require(not broken, "a change that breaks the tests has landed", broken)
        require((result.code == 0) == (outcome == "converged"), "the exit code is wrong")
        if outcome == "converged":
            self._check_converged(result.json["head"], commits)
        return outcome

    def _escalated_files(self, reason):
        """Of steps side by side, a ruling is about the one that the question names."""
        if step := re.match(r"In step \S+ \(.* in src/part(.)\), the skeptic escalated", reason):
            return self._lines(f"escalated{step[1]}")
        return self._lines("escalated")

    def _ledger(self):
        return self.project.git("log", "--format=%b", "--glob=refs/haltwright/*/ledger")

    def _note_ending(self, summary, undisturbed):
        """A run that finds nothing to do repeats the certificate of an earlier one."""
        path = summary["certificate"]
        text = Path(path).read_text() if path else None
        if text and (not self.ending or text != self.ending["text"]):
            self.certificate = json.loads(text)
            self.was_undisturbed = undisturbed and not self._lines("lost-races")
        self.ending = summary | {"text": text}

    def _check_converged(self, head, earlier_commits):
        for reason in self._reasons_not_done(head):
            raise Violation(f"`converged`, but {reason}")
        failures = oracle.lost_races(self.project, head, self._lines("lost-races"))
        require(failures < 2, "`converged`, but a test was seen to fail again and again")
        if earlier_commits == self._lines("commits"):
            tip = self.project.git("rev-parse", world.BRANCH)
            require(tip == head, "`converged`, but the branch is elsewhere")
        files = oracle.files_of(self.project, head)
        for line in earlier_commits[self.forgotten_commits :]:
            require(line.split()[1] in files, "`converged`, but a person's file is gone", line)

    def _check_nothing_is_lost(self):
        for name, value in oracle.belongings(self.project).items():
            require(value == self.belongings[name], f"the person's {name} changed", value)
        for line in self._lines("commits"):
            is_kept = oracle.is_on_a_branch(self.project, line.split()[0])
            require(is_kept, "a person's commit is on no branch", line)

    def _reasons_not_done(self, commit):
        return oracle.reasons_not_done(self.project, commit, self.suite, self.has_plan)

    def _verify(self, certificate):
        self.world.write({"certificate.json": json.dumps(certificate)})
        return self._haltwright("verify", "--yes", str(self.world.path / "certificate.json"))

    def _haltwright(self, *args, kill_at=None):
        result = run_forked(self.project, [*args, "--json"], self.world.path / "pid", kill_at)
        if result.code == 70:
            tracebacks = [log.read_text() for log in self.project.base.glob("haltwright-*.log")]
            raise Violation(f"`{args[0]}` crashed", "\n".join([result.err, *tracebacks]))
        require(result.code in (0, 1, 2, 3, KILLED), f"`{args[0]}` hung or died", result.err)
        reason = "" if result.code == KILLED else result.json.get("reason", "")
        self.log.append(f"{' '.join(args[:2])} -> {result.code} {reason}")
        return result

    def _calm_down(self):
        self.world.write({"down": "0\n", "steady": ""})
        for pattern in ("flake", "escalate", *(f"on/{counted}-*" for counted in world.PER_COMMAND)):
            for path in self.world.path.glob(pattern):
                path.unlink()

    def _on(self, event, script):
        (self.world.path / "on").mkdir(exist_ok=True)
        with (self.world.path / "on" / event).open("a") as file:
            file.write(f"{script}\n")

    def _lines(self, name):
        return (self.world.path / name).read_text().splitlines()

    def _commit_on_main(self):
        name = f"main{len(self.main_files) + len(self.dropped_files)}"
        self.project.write({name: f"{name}\n"})
        self.project.git("add", name)
        self.project.git("commit", "--quiet", "-m", f"Add {name}")
        self.main_files.append(name)

    def _stash(self):
        self.project.write({"stashed": f"Step {len(self.steps)}\n"})
        self.project.git("add", "stashed")
        self.project.git("stash", "--quiet")
