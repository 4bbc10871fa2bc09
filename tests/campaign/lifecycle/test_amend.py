"""`answer --check` and `answer --mode` change a campaign under way, on the record."""

import json
from pathlib import Path

import pytest

from tests.support.project import predicate

CHECK = '[checks.todos]\nrun = "grep -Hn TODO notes.txt"\nformat = "lines"\n'
LOOP = 'until = ["todos == 0"]'
PHASES = 'plan = "PLAN.md"\nprotocol = "phases"\nphases.refuters = 2'
CLEAN = "! grep -q oops notes.txt"


def start(project, config, script):
    files = {"notes.txt": "TODO one\nTODO two\n", "PLAN.md": "- [ ] 1. One\n- [ ] 2. Two\n"}
    project.create(files | {"haltwright.toml": f"{config}\n{CHECK}"})
    result = project.run("--agent", project.agent(script))
    assert result.json["outcome"] == "blocked"
    return result


def test_an_added_check_holds_the_work_that_waits_and_is_certified(project):
    script = """
        if role == "solver":
            fixes = [("TODO one", "one"), ("TODO two", "oops"), ("oops", "two")]
            replace("notes.txt", *fixes[turn - 1])
        elif role == "skeptic" and turn == 2:
            reply(verdict="escalate")
    """
    since = start(project, LOOP, script).json["head"]
    assert project.haltwright("answer", "--approve", "--check", f"clean={CLEAN}").code == 0
    said = f"A person added the check `clean` at {since[:7]}"
    status = project.haltwright("status", "--json").json["campaigns"][0]
    assert said in status["reason"]
    assert (status["before"]["clean"], status["after"]["clean"]) == (0, 0)

    result = project.run()
    assert (result.code, project.show(result.json["branch"], "notes.txt")) == (0, "one\ntwo")
    assert "oops" not in project.git("log", "-p", result.json["branch"])
    amendment = {"key": "checks.clean", "value": CLEAN, "since": since}
    assert predicate(result)["amendments"] == [amendment]
    page = project.base / "report.html"
    project.haltwright("report", "--output", page)
    assert page.read_text().count(f"at {since[:7]}, so it judged") > 1

    path = Path(result.json["certificate"])
    unasked = project.haltwright("verify", path)
    assert (unasked.code, CLEAN in unasked.err) == (2, True)
    verified = project.haltwright("verify", "--yes", path)
    assert (verified.code, said in verified.out) == (0, True)
    forged = json.loads(path.read_text())
    forged["predicate"]["config"]["checks"]["clean"]["run"] = "true"
    path.write_text(json.dumps(forged))
    assert "disagree about `checks.clean`" in project.haltwright("verify", "--yes", path).out


@pytest.mark.parametrize("command", [CLEAN, "grep -q uno notes.txt"], ids=["broken", "never"])
def test_a_check_that_fails_when_it_is_added_holds_the_ending(project, command):
    script = """
        if role == "solver" and turn == 2:
            reply(blocked="May I go on?")
        elif role == "solver":
            fixes = {1: ("TODO one", "oops"), 3: ("TODO two", "two"), 4: ("oops", "uno")}
            replace("notes.txt", *fixes[turn])
    """
    start(project, LOOP, script)
    assert "gives 1 on the branch" in project.haltwright("answer", "--check", f"ok={command}").out
    result = project.run()
    assert (result.code, project.show(result.json["branch"], "notes.txt")) == (0, "uno\ntwo")


def test_what_cannot_work_is_refused_and_leaves_no_record(project):
    script = """
        if role == "solver" and turn == 1:
            replace("notes.txt", "TODO one", "one")
            write("late.txt", "true")
        elif role == "solver":
            reply(blocked="May I go on?")
    """
    start(project, LOOP, script)
    refs = project.git("for-each-ref", "refs/haltwright")
    for flags, reason in [
        (["--check", "make docs"], "NAME=COMMAND"),
        (["--check", "a.b=true"], "only letters"),
        (["--check", "todos=true"], "none may be replaced"),
        (["--check", "a=true", "--check", "b=no-such-tool"], "was not found"),
        (["--check", "a=test -f late.txt || no-such-tool"], "earlier commits"),
        (["--check", "a=true", "--mode", "autonomous"], "only the protocol `phases`"),
    ]:
        result = project.haltwright("answer", "--note", "Go on", *flags)
        assert (result.code, reason in result.err) == (2, True)
    assert project.git("for-each-ref", "refs/haltwright") == refs


@pytest.mark.slow
def test_gated_phases_go_on_alone_and_approved_work_meets_an_added_check(project):
    script = """
        if role == "explorer":
            reply(files=["notes.txt"], acceptance=["it is done"])
        elif role == "implementer":
            write("notes.txt", "oops" if (task, turn) == ("2", 1) else f"done {task}")
        elif role == "refuter" and turn < 3:
            reply(verdict="escalate")
    """
    start(project, PHASES, script)
    for mode, reason in [("gated", "already"), ("tracks", "only between"), ("fast", "--mode")]:
        result = project.haltwright("answer", "--mode", mode)
        assert (result.code, reason in result.err) == (2, True)
    assert project.haltwright("answer", "--mode", "autonomous").code == 0
    assert project.run("--mode", "gated").json["outcome"] == "blocked"  # by phase 1's refuters
    assert [len(project.calls(role)) for role in ("explorer", "architect")] == [1, 1]

    project.haltwright("answer", "--approve", "--check", "there=test -f notes.txt")
    assert project.run().json["outcome"] == "blocked"  # by those of phase 2
    assert len(project.calls("implementer")) == 2
    project.haltwright("answer", "--approve", "--check", f"clean={CLEAN}")
    result = project.run()
    assert (result.code, project.show(result.json["branch"], "notes.txt")) == (0, "done 2")
    keys = [amendment["key"] for amendment in predicate(result)["amendments"]]
    assert keys == ["mode", "checks.there", "checks.clean"]
    assert project.haltwright("verify", "--yes", result.json["certificate"]).code == 0
