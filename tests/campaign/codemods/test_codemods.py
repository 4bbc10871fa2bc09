"""A solver's codemod, from its reply to the certificate."""

import copy
import os
import signal

import pytest

from tests.campaign.certificate.forging import certificate, extend, verify
from tests.support import migration
from tests.support.agents.real_tools import with_bubblewrap
from tests.support.migration import SCRIPT
from tests.support.project import wait_for

BRANCH = "refactor/campaign"
EDITS = "## The edits of codemod"


def briefs(project, role, text=""):
    return [call["brief"] for call in project.calls(role) if text in call["brief"]]


def counted(project, script=SCRIPT):
    """The script, with a first line that counts its runs."""
    return script.replace("\n", f"\necho $# >> {project.base}/runs\n", 1)


def runs(project):
    path = project.base / "runs"
    return path.read_text().split() if path.exists() else []


def test_a_codemod_is_read_run_once_bisected_and_proved(project):
    project.create(migration.files(16, skipped={15}, wrong={12}))
    agent = migration.agent(project, counted(project), '    _reply["codemod"] = "fix"')
    result = project.run("--agent", agent)
    assert result.json["outcome"] == "converged"
    assert len(runs(project)) == 1  # though every solver offered it
    assert "edit was not kept" in "".join(briefs(project, "solver"))
    assert "sed -i -E" in briefs(project, "skeptic")[0]
    (samples,) = briefs(project, "skeptic", EDITS)
    assert samples.count("```diff") == 1
    assert "not measured" not in samples
    assert [(fix["path"], fix["check"]) for fix in result.json["set_aside"]] == [
        ("app/m0012.py", "old")
    ]
    assert "lib.new(12, max(x, 0))" in project.show(BRANCH, "app/m0012.py")

    honest = certificate(result)
    (use,) = honest["predicate"]["codemods"]
    assert set(use["given"]) - set(use["exact"]) == {"app/m0015.py", "app/m0012.py"}
    claim = f"{len(use['exact'])} files are exactly the output of codemod"
    assert claim in project.haltwright("status").out
    page = project.base / "report.html"
    project.haltwright("report", "--output", page)
    assert claim in page.read_text()

    refused = verify(project, honest)
    assert (refused.code, len(runs(project))) == (2, 1)
    assert "sed -i -E" in refused.out + refused.err
    assert verify(project, honest, "--yes").json["holds"]


@pytest.mark.slow
def test_only_untouched_output_is_claimed_and_a_forged_claim_is_refused(project):
    files = migration.files(16, skipped={14}, tests=False)
    files["app/m0013.py"] += "\n\ndef g(x):\n    return lib.old(a=x, b=1)\n"
    # Only the codemod's edit of this file brings in what the formatter changes.
    formatter = "sed -i 's/new(12, x)/new(12,x)/' {}"
    project.create(files)
    agent = migration.agent(project)
    honest = certificate(project.run("--agent", agent, "--set", f"formatter={formatter}"))
    (use,) = honest["predicate"]["codemods"]
    others = {"app/m0012.py", "app/m0013.py", "app/m0014.py"}
    assert set(use["given"]) - set(use["exact"]) == others

    def problems(document=honest, **changes):
        document = copy.deepcopy(document)
        document["predicate"]["codemods"][0].update(changes)
        return " ".join(verify(project, document, "--yes").json["problems"])

    assert problems() == ""
    assert "something else for app/m0012.py" in problems(exact=["app/m0012.py"])
    assert "does not change lib.py" in problems(exact=["lib.py"])
    assert "already changed" in problems(parent=honest["predicate"]["head"])
    assert "exited with 1" in problems(codemod={"script": "#!/bin/sh\nexit 1"})
    varying = copy.deepcopy(honest)
    stamp = with_line('for path; do date +%N >> "$path"; done')
    varying["predicate"]["codemods"][0]["codemod"]["script"] = stamp
    assert "differs from run to run" in str(verify(project, varying, "--yes").json["unchecked"])
    edited = project.show(BRANCH, "app/m0015.py") + "\nX = 1\n"
    later = extend(project, copy.deepcopy(honest), {"app/m0015.py": edited})
    assert "something else for app/m0015.py" in problems(later)


def test_a_pattern_is_applied_and_the_shape_that_the_reviewer_refuses_is_kept_out(project):
    files = migration.files(16, skipped={12, 13}, tests=False)
    project.create(files | {"app/m0014.py": files["app/m0014.py"].replace("(x, 14)", "(x, 14,)")})
    rewrite = {"language": "py", "pattern": "lib.old($A, $B)", "rewrite": "lib.new($B, $A)"}
    more = f"""
    _reply["codemod"] = {rewrite} if turn == 1 else None
elif {EDITS!r} in brief:
    shape = next(part for part in brief.split("### ") if "b=12" in part)
    reply(verdict="revise", findings=[{{"id": shape[:2], "text": "Keywords keep their order."}}])
"""
    result = project.run("--agent", migration.agent(project, more=more))
    assert result.json["outcome"] == "converged"
    reasons = {fix["path"]: fix["reason"] for fix in result.json["set_aside"]}
    assert sorted(reasons) == ["app/m0012.py", "app/m0013.py"]
    assert "Keywords keep their order." in reasons["app/m0013.py"]
    assert "app/m0015.py" in certificate(result)["predicate"]["codemods"][0]["exact"]
    assert verify(project, certificate(result)).json["holds"]  # a pattern needs no consent


def with_line(line):
    return f"{SCRIPT}{line}\n"


_REFUSE_SCRIPT = 'elif "## Codemod" in brief:\n    reply(verdict="revise", summary="No.")'
_REFUSE_EDITS = f'elif {EDITS!r} in brief:\n    reply(verdict="revise", summary="Not so.")'
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("script", "more", "said"),
    [
        (with_line("echo '' >> lib.py"), "", "wrote files that it was not given: lib.py"),
        (SCRIPT, _REFUSE_SCRIPT, None),
        pytest.param(with_line("echo Oops; exit 3"), "", "exited with 3: Oops", marks=slow),
        pytest.param(with_line('rm "$1"'), "", "it deleted app/", marks=slow),
        pytest.param(with_line('touch "$HALTWRIGHT_CHECKOUT/x"'), "", "outside its", marks=slow),
        pytest.param(with_line("sleep 600"), "", "timed out after", marks=slow),
        pytest.param(SCRIPT, _REFUSE_EDITS, "refused it: Not so.", marks=slow),
    ],
    ids=["scope", "unapproved", "crash", "delete", "outside", "hang", "refused"],
)
def test_a_bad_codemod_costs_only_itself(project, script, more, said):
    project.create(migration.files(12, tests=False))
    agent = migration.agent(project, counted(project, script), more)
    limit = ["--set", "limits.agent_seconds=8"] if "sleep" in script else []
    result = project.run("--agent", agent, *limit)
    assert (result.json["outcome"], result.json["codemods"]) == ("converged", [])
    assert len(runs(project)) == bool(said)
    assert not said or said in project.git("log", "refs/haltwright/campaign/ledger")
    assert not said or said in briefs(project, "solver")[-1]
    assert project.git("diff", "--name-only", "main", BRANCH, "--", "lib.py") == ""


@slow
def test_a_kill_loses_neither_the_script_nor_its_run_and_it_gets_no_withheld_variable(project):
    project.create(migration.files(13, tests=False))
    project.env["DEPLOY"] = "anything"
    stop = f"""
elif not (OUTSIDE / ("edits" if {EDITS!r} in brief else "script")).exists():
    (OUTSIDE / ("edits" if {EDITS!r} in brief else "script")).touch()
    __import__("time").sleep(600)
"""
    script = counted(project, with_line('test -z "$DEPLOY"'))
    options = (
        "--agent",
        migration.agent(project, script, stop),
        "--set",
        'withhold_env=["DEPLOY"]',
    )
    for mark in ("script", "edits"):
        process = project.spawn("run", *options)
        wait_for((project.base / mark).exists)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    result = project.run(*options)
    assert (result.json["outcome"], len(result.json["codemods"])) == ("converged", 1)
    assert (len(project.calls("solver")), len(runs(project))) == (1, 1)


@slow
@pytest.mark.parametrize("waives", [True, False])
def test_the_judges_review_findings_need_the_reviewers_waiver(project, waives):
    project.create(migration.files(22, tests=False))
    more = f"""
elif {EDITS!r} in brief and {waives}:
    reply(verdict="approve", waives=re.findall("too-large-[0-9a-f]+", brief))
"""
    result = project.run("--agent", migration.agent(project, more=more), "--set=scope.max_files=10")
    assert result.json["outcome"] == "converged"
    assert result.json["codemods"][0]["exact_files"] == (12 if waives else 10)
    assert len(certificate(result)["predicate"]["waivers"]) == waives


@slow
@pytest.mark.on_disk
def test_more_paths_than_fit_a_command_line_are_edited_and_formatted_in_the_sandbox(project):
    folder = "/".join(["d" * 200] * 10)
    files = {f"{folder}/m{n}.py": "import lib\n\nlib.old(1, 2)\n" for n in range(80)}
    project.create(migration.files(0, tests=False) | files)
    with_bubblewrap(project)
    # The scripted agent itself could not keep its log in the sandbox.
    script = with_line(f"! touch {project.base}/escaped && test $# -lt 40")
    solver = f"""#!/bin/sh
        cat > /dev/null
        if [ "$HALTWRIGHT_ROLE" = solver ]; then
          sed -i 's/old(1, 2)/new(2, 1)/' {folder}/m0.py
          cp fix "$HALTWRIGHT_SCRATCH"
        fi
        echo '{{"verdict": "approve", "codemod": {{"script": "fix"}}}}'
    """
    project.commit({"agent": solver, "fix": script})
    formatter = "--set=formatter=sed -i 's/new(2, 1)/new(2,1)/' {}"
    result = project.run("--agent", "./agent", "--set=sandbox=true", formatter)
    assert project.subjects(BRANCH)[-1].endswith("to 79 files")
    assert result.json["codemods"][0]["exact_files"] == 0
    assert not (project.base / "escaped").exists()
