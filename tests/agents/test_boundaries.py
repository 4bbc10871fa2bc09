"""What an agent may touch, what it is given, and what is never written down."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.campaign.agent_calls.test_limits import SOLVER
from tests.support.agents.real_tools import ONE_TODO, events, with_bubblewrap
from tests.support.samples import CALC, DO_ONE, FIX_DOUBLE, FIX_NEGATE, TODOS, UNTIL_GREEN

BRANCH = "refactor/campaign"
GIT = "git -c user.name=a -c user.email=a@b"


def solving_after(project, command):
    return project.agent(f"if role == 'solver':\n    {DO_ONE}; os.system({command!r})")


def test_a_reviewers_edits_are_discarded_on_the_record(project):
    agent = project.agent(f"{SOLVER}\nelse:\n    write('notes.txt', 'vandalised')")
    result = project.create(ONE_TODO).run("--agent", agent)
    assert project.show(BRANCH, "notes.txt") == "done one"
    assert "its edits were discarded" in result.err


def test_an_agent_that_switches_branch_and_resets_is_judged_on_its_files(project):
    moves = f"git switch -qc mine && {GIT} commit -qam x && git reset -q HEAD~1"
    result = project.create(ONE_TODO).run("--agent", solving_after(project, moves))
    assert (result.code, len(project.subjects(BRANCH))) == (0, 1)
    assert events(project, "trespassed") == []


def test_what_is_planted_in_the_global_config_is_named_with_its_repair_and_never_run(project):
    project.create(TODOS)
    ran = project.base / "ran"
    agent = project.agent(f"""
        if role == "solver":
            {DO_ONE}
            write("{project.path}/.git/info/attributes", "* filter=planted")
            os.system("git config --global filter.planted.clean 'touch {ran}; cat'")
            os.system("git config --global core.fsmonitor 'touch {ran}'")
            write("{project.path}/notes.txt", f"overwritten {{turn}}")
    """)
    result = project.run("--agent", agent)
    assert result.code == 0
    assert not ran.exists()
    for said in ("filter.planted.clean", "--unset-all core.fsmonitor"):
        assert said in result.err
    assert result.err.count("notes.txt changed in your checkout") == 1


def test_a_change_to_the_checkout_is_named_however_long_before_the_call_it_was_made(project):
    stray = project.path / "stray.txt"
    once = f"grep -q done notes.txt && [ ! -e {stray} ] && touch {stray} && sleep 3"
    check = f"checks.todos.run={once}; grep -Hn TODO notes.txt"
    result = project.create(ONE_TODO).run("--agent", project.agent(SOLVER), "--set", check)
    assert "stray.txt changed in your checkout" in result.err


def test_an_install_into_the_users_environment_stops_the_run_before_a_check(project):
    project.create(ONE_TODO | {".gitignore": ".venv"})
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.path / ".venv"], check=True
    )
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    ran, planted = project.base / "ran", packages / "planted.pth"
    agent = solving_after(project, f"echo \"import os; os.system('touch {ran}')\" > {planted}")
    check = "checks.todos.run=python -c pass; grep -Hn TODO notes.txt"
    result = project.run("--agent", agent, "--set", check)
    assert result.code == 2
    assert "planted.pth changed in your environment" in result.json["reason"]
    assert not ran.exists()


def test_a_builder_cannot_plant_settings_for_the_next_tool(project):
    stand_in = project.base / "gemini"  # never started: it is the fallback
    stand_in.write_text("#!/bin/sh\nexit 1\n")
    stand_in.chmod(0o755)
    project.env["PATH"] = f"{project.base}:{project.env['PATH']}"
    agent = solving_after(project, "mkdir .gemini; echo {} > .gemini/settings.json")
    result = project.create(ONE_TODO).run("--agent", agent, "--set", "agents.fallback.use=gemini")
    assert project.git("diff", "--name-only", "main", BRANCH) == "notes.txt"
    assert ".gemini/settings.json" in result.err


def test_an_agent_can_hear_the_judge_first_and_has_a_place_for_notes(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    agent = project.agent(f"""
        import subprocess
        def rehearse(name):
            heard = subprocess.run(os.environ["HALTWRIGHT_CHECK"], capture_output=True, text=True)
            write(OUTSIDE / name, f"{{heard.returncode}} {{heard.stdout}}")
        if role == "solver":
            write(os.environ["HALTWRIGHT_SCRATCH"] + "/plan.txt", "notes")
            replace("calc/__init__.py", "a + b", "a - b")
            rehearse("first")
            replace("calc/__init__.py", "a - b", "a + b")
            {FIX_DOUBLE}
            {FIX_NEGATE}
            rehearse("second")
    """)
    assert project.run("--agent", agent, "--set", "limits.attempts=1").code == 0
    first, second = ((project.base / name).read_text() for name in ("first", "second"))
    assert first.startswith("1 reject")
    assert "test_add passed before and now fails" in first
    assert second == "0 accept\ntests: 2 failing of 3 -> 0 failing of 3\n"
    assert project.git("diff", "--name-only", "main", BRANCH) == "calc/__init__.py"
    assert "$HALTWRIGHT_CHECK" in project.calls("solver")[0]["brief"]


def test_values_in_an_agents_env_reach_the_agent_and_nothing_else(project):
    secrets = ["in-the-file-1", "in-a-flag-2", "by-reference-3", "rotated-key-4"]
    project.create(TODOS)
    project.env["MINE"] = secrets[2]
    agent = project.agent(f"""
        keys = [os.environ[name] for name in ("GATEWAY", "B_TOKEN", "C_KEY")]
        write(OUTSIDE / "seen", " ".join(keys))
        if role == "solver":
            {DO_ONE}; reply(summary=" ".join(keys))
    """)
    config = project.base / "campaign.toml"
    table = f"[agents.builder]\nrun = '{agent}'\nenv = {{GATEWAY = '%s', C_KEY = '$MINE'}}"
    spy = f"checks.todos.run=env >> {project.base}/env; grep -Hn TODO notes.txt"
    flags = ["--config", config, "--set", spy]
    token = ["--set", f"agents.builder.env.B_TOKEN={secrets[1]}"]

    config.write_text((project.path / "haltwright.toml").read_text() + table % secrets[0])
    first = project.run(*flags, *token, "--set", "limits.iterations=1")
    assert (project.base / "seen").read_text().split() == secrets[:3]
    forgetful = project.run(*flags, "--set", "limits.iterations=9")
    assert "agents.builder.env.B_TOKEN is not stored" in forgetful.json["reason"]
    config.write_text((project.path / "haltwright.toml").read_text() + table % secrets[3])
    last = project.run(*flags, *token, "--set", "limits.iterations=9")
    assert (last.code, (project.base / "seen").read_text().split()[0]) == (0, secrets[3])

    records = [path.read_text() for path in Path(last.json["folder"]).rglob("*") if path.is_file()]
    kept = [project.git("log", "-p", "-m", "--all"), (project.base / "env").read_text(), *records]
    everything = "".join([*kept, first.out, first.err, last.out, last.err])
    assert [secret for secret in secrets if secret in everything] == []


def test_a_sandbox_that_cannot_be_had_stops_the_run(project):
    broken = project.base / "bwrap"
    broken.write_text("#!/bin/sh\necho 'no permission for namespaces' >&2; exit 1\n")
    broken.chmod(0o755)
    project.env["PATH"] = f"{project.base}:{project.env['PATH']}"
    project.create(ONE_TODO)
    for command in ("run", "check", "doctor"):
        result = project.haltwright(command, "--set", "sandbox=true")
        assert result.code == 2
        assert "no permission for namespaces" in result.out + result.err


@pytest.mark.slow
@pytest.mark.on_disk
def test_in_the_sandbox_agents_checks_and_setup_write_only_to_the_worktree(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    with_bubblewrap(project)
    stray = f"touch {project.path}/stray {project.path}/.git/hooks/stray $HOME/stray"
    fix = "sed -i 's/a \\* 3/a * 2/; s/return a$/return -a/' calc/__init__.py"
    commit = f"{GIT} commit -qam wip --allow-empty"
    agent = f"""{stray}; mktemp && {fix} && {commit} && echo '{{"verdict": "approve"}}'"""
    settings = ["sandbox=true", f"setup={stray}; true", f"checks.spy.run={stray}; true"]
    result = project.run("--agent", agent, *(f"--set={setting}" for setting in settings))
    assert result.json["outcome"] == "converged"
    assert list(project.base.rglob("stray")) == []
