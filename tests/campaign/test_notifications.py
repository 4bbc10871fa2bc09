"""Notifications and `doctor`."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.campaign.agent_calls.test_limits import SOLVER
from tests.support.agents.real_tools import ONE_TODO


@pytest.fixture
def webhook():
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if "good" in self.path else 500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}", posts
        server.shutdown()


def test_every_target_is_told_and_none_can_fail_the_campaign(project, webhook):
    url, posts = webhook
    told = project.base / "told"
    command = f"echo $HALTWRIGHT_NAME $HALTWRIGHT_EVENT > {told}"
    targets = ["exit 9", f"{url}/bad-t0ken", "unheard-of://x", f"{url}/good-t0ken", command]
    project.create(ONE_TODO)
    result = project.run("--agent", project.agent(SOLVER), "--set", f"notify={json.dumps(targets)}")
    assert (result.code, result.err.count("was not sent")) == (0, 3)
    assert told.read_text() == "campaign converged\n"
    assert posts[-1]["title"] == "Haltwright: campaign: converged"
    assert "t0ken" not in result.err + project.git("log", "-p", "-m", "--all")


@pytest.mark.parametrize(
    ("script", "event", "text"),
    [
        ("reply(blocked='Which? $(touch hacked)')", "blocked", "Which? $(touch hacked)"),
        ("os._exit(127)", "failed", "cannot be run"),
    ],
)
def test_a_run_that_needs_a_person_says_so(project, script, event, text):
    told = project.base / "told"
    notify = f'notify=(echo "$HALTWRIGHT_EVENT"; cat) > {told}'
    agent = project.agent(f"if role == 'solver':\n    {script}")
    project.create(ONE_TODO).run("--agent", agent, "--set", notify)
    assert told.read_text().startswith(event)
    assert text in told.read_text()
    assert project.git("status", "--porcelain") == ""


def test_doctor_on_a_healthy_project(project):
    project.create(ONE_TODO)
    result = project.haltwright("doctor", "--json", f"--set=agents.builder.run={project.agent('')}")
    subjects = [each["subject"] for each in result.json["findings"] if each["status"] == "ok"]
    assert (result.code, result.json["healthy"]) == (0, True)
    assert subjects == ["git", "config", "sandbox", "checks.todos", "agents.builder"]
    assert (project.calls(), project.worktrees()) == ([], [])


def test_doctor_names_every_problem_with_its_cure(project):
    project.create(ONE_TODO)
    (project.base / "git").symlink_to(shutil.which("git"))
    project.env["PATH"] = str(project.base)  # so that no agent tool can be found
    settings = [
        "agents.builder.use=claude",
        "agents.reviewer={run = 'git', env = {KEY = '$UNSET'}}",
        "notify=unheard-of://x",
    ]
    result = project.haltwright("doctor", "--json", *(f"--set={each}" for each in settings))
    problems = {f["subject"]: f["message"] for f in result.json["findings"] if f["status"] != "ok"}
    assert result.code == 2
    assert "Install it" in problems["checks.todos"]
    assert "npm install -g @anthropic-ai/claude-code" in problems["agents.builder"]
    assert "is not set" in problems["agents.reviewer"]
    assert "unheard-of://" in problems["notify"]
    assert "npm install" in project.run("--agent", "codex").json["reason"]


def test_doctor_outside_a_repository_and_with_a_broken_config(project):
    project.path.mkdir()
    assert "git init" in project.haltwright("doctor").out
    project.path.rmdir()
    result = project.create({"haltwright.toml": "untill = []"}).haltwright("doctor")
    assert (result.code, "Did you mean `until`" in result.out) == (2, True)
