import csv
import io
import json
import signal
from pathlib import Path

import pytest

from tests.fleet.shop import BRANCH, CAMPAIGN, LEDGER, SOLVER, by_name
from tests.support.project import is_alive, wait_for

pytestmark = pytest.mark.slow

HOLD = """
import time
while role == "solver" and not (OUTSIDE / "go").exists():
    time.sleep(0.05)
"""


def test_each_repository_gets_its_branch_and_ledger_and_none_stops_another(shop):
    orders = shop.service("orders", todos=2)
    shop.service("done", todos=0)
    shop.git("init", "--quiet", "--bare", str(shop.bare("empty")))
    shop.service("taken").git("push", "--quiet", "origin", f"main:refs/heads/{BRANCH}")
    shop.service("readonly")
    shop.write({"../remotes/readonly.git/hooks/pre-receive": "#!/bin/sh\necho no entry; exit 1\n"})
    shop.plan(repositories=["../=gone", "../remotes/*", "../remotes/orders.git/"], canary=1)

    result = shop.fleet()
    reasons = by_name(result, "reason")
    assert result.code == 1
    assert by_name(result) == dict.fromkeys(reasons, "failed") | dict.fromkeys(
        ["orders", "done"], "converged"
    )
    for name, cause in {
        "=gone": "cannot reach",
        "empty": "no commits",
        "taken": "is not Haltwright's",
        "readonly": "no entry",
    }.items():
        assert cause in reasons[name]
    assert len(shop.calls("solver")) == 2  # nothing is spent where it could not be pushed
    assert shop.refs("orders") == [LEDGER, "refs/heads/main", f"refs/heads/{BRANCH}"]
    assert shop.landed("orders") == ["Do one in orders"] * 2
    assert len({tuple(sorted(run)) for run in result.json["repositories"]}) == 1
    assert shop.fleet("status").json["repositories"] == result.json["repositories"]
    orders.git("fetch", "--quiet")
    assert orders.haltwright("verify", by_name(result, "certificate")["orders"], "--yes").code == 0

    (shop.bare("readonly") / "hooks/pre-receive").unlink()
    shop.bare("done").rename(shop.base / "away")
    shop.plan(repositories=[f"../remotes/{name}.git" for name in ("done", "orders", "readonly")])
    assert shop.fleet("run", "--failed").code == 0
    assert len(shop.calls("solver")) == 3


def test_a_dry_run_measures_with_each_toolchain_and_override_and_changes_nothing(shop):
    test = "def test_it():\n    assert False\n"
    shop.service("python", todos=2, files={"tests/test_it.py": test, "pytest.ini": ""})
    shop.service("plain", todos=3)
    shop.plan(
        campaign=CAMPAIGN.replace('== 0"', '== 0", "tests == 0"'),
        repositories=[],
        discover="ls -d ../remotes/*",
        tail='[overrides."pl*"]\nuntil = ["todos == 0"]\n',
    )
    result = shop.fleet("run", "--dry-run")
    assert result.code == 0
    assert by_name(result, "before") == {"python": {"todos": 2, "tests": 1}, "plain": {"todos": 3}}
    assert (shop.calls(), shop.refs("plain")) == ([], ["refs/heads/main"])


def test_a_failing_canary_wave_halts_the_fleet(shop):
    for name in "abcd":
        shop.service(name, todos=name != "a")
    limits = "[limits]\nstall = 1\nattempts = 1\n"
    result = shop.plan("pass", CAMPAIGN + limits, canary=2).fleet()
    assert by_name(result) == {"a": "converged", "b": "diverged", "c": "diverged", "d": "stopped"}
    assert "2 of a canary wave of 2" in result.json["halted"]
    assert shop.refs("d") == ["refs/heads/main"]


def test_one_budget_covers_all_runs_and_learnings_are_passed_on(shop):
    for name in "abc":
        shop.service(name)
    learning = '    _reply["learnings"] = [{"text": f"Mind the gap in {service}."}]\n'
    shop.plan(SOLVER + learning, jobs=1, usd=1.5)
    for _ in range(2):
        # The second solver's call crosses the limit, so its work waits for a reviewer.
        assert by_name(shop.fleet()) == {"a": "converged", "b": "exhausted", "c": "exhausted"}
        assert len(shop.calls("solver")) == 2
    assert "Mind the gap in a. (another repository)" in shop.calls("solver")[1]["brief"]
    result = shop.fleet("run", "--set", "usd=9")
    assert (result.code, sum(by_name(result, "usd").values())) == (0, 3)


def test_a_rate_limit_in_one_repository_pauses_the_others(shop):
    shop.service("a")
    shop.service("b")
    # The solver in `b` goes on until `a` is paused, so its reviewer is called after that.
    script = """
import time
limited = OUTSIDE / "limited"
if role == "solver" and service == "a" and not limited.exists():
    limited.touch()
    sys.exit(75)
while role == "solver" and service == "b" and not (OUTSIDE / "go").exists():
    time.sleep(0.05)
"""
    running = shop.plan(SOLVER + script).spawn("fleet", "run")

    def events(name, kind):
        (clone,) = shop.path.glob(f".haltwright/*/{name}-*/clone/{name}")
        lines = shop.git("-C", str(clone), "log", "--first-parent", "--format=%b", LEDGER)
        return [json.loads(line) for line in lines.splitlines() if f'"kind": "{kind}"' in line]

    try:
        wait_for(lambda: (shop.base / "limited").exists() and events("a", "paused"))
    finally:
        (shop.base / "go").touch()
        running.communicate()
    assert running.returncode == 0
    assert events("b", "call-started")[0]["at"] >= events("a", "paused")[0]["until"] - 0.001


def test_an_interrupt_ends_the_agents_and_the_next_run_goes_on(shop):
    for name in "abc":
        shop.service(name)
    running = shop.plan(HOLD + SOLVER, jobs=2, push=False).spawn("fleet", "run")
    try:
        wait_for(lambda: len(shop.calls("solver")) == 2)
        assert by_name(shop.fleet("status")) == {"a": "running", "b": "running", "c": "waiting"}
        assert "already running" in shop.fleet().err
    finally:
        running.send_signal(signal.SIGINT)
        running.communicate()
    assert running.returncode == 130
    assert not any(is_alive(call["pid"]) for call in shop.calls())
    assert set(by_name(shop.fleet("status")).values()) == {"stopped"}
    (shop.base / "go").touch()
    result = shop.fleet()
    assert (result.code, shop.refs("a")) == (0, ["refs/heads/main"])
    assert Path(by_name(result, "certificate")["a"]).is_relative_to(shop.path)


def test_a_stale_run_is_fenced_off_and_then_follows_the_winner(shop):
    shop.service("a", todos=2)
    only_the_first = HOLD.replace('role == "solver"', 'role == "solver" and turn == 1')
    stale = shop.plan(only_the_first + SOLVER).spawn("fleet", "run")
    try:
        wait_for(lambda: shop.calls("solver"))
        shop.write({"other.toml": (shop.path / "fleet.toml").read_text()})
        assert shop.haltwright("fleet", "run", "other.toml").code == 0
        tips = shop.at("a", "rev-parse", BRANCH, LEDGER)
    finally:
        (shop.base / "go").touch()
        out, _ = stale.communicate()
    assert "someone else moved" in out
    assert shop.fleet().code == 0
    assert (shop.at("a", "rev-parse", BRANCH, LEDGER), len(shop.landed("a"))) == (tips, 2)


def test_a_persons_commits_are_taken_in_and_a_deleted_branch_stays_deleted(shop):
    checkout = shop.service("a")
    assert by_name(shop.plan(script=None).fleet()) == {"a": "partial"}
    theirs = checkout.commit({"notes.txt": "a\n"})
    checkout.git("push", "--quiet", "origin", f"HEAD:{BRANCH}")
    assert by_name(shop.fleet(), "head") == {"a": theirs}
    checkout.git("push", "--quiet", "origin", "main", f":{BRANCH}")
    assert (shop.fleet().code, shop.refs("a")) == (0, [LEDGER, "refs/heads/main"])


def test_a_plan_beside_the_config_is_run_in_every_repository(shop):
    shop.service("a")
    shop.write({"plan.md": "- [ ] Clear the notes\n"})
    campaign = 'plan = "plan.md"\npipeline = ["engineer"]\n' + CAMPAIGN
    result = shop.plan(SOLVER.replace("solver", "engineer"), campaign).fleet()
    assert [task["status"] for task in by_name(result, "tasks")["a"]] == ["merged"]


def test_changed_interfaces_are_named_and_certificates_are_checked_again_later(shop):
    spec = "openapi: 3.0.0\npaths:\n  /orders:\n    get:\n      responses: {'200': {}}\n"
    files = {"openapi.yaml": spec, "lib/__init__.py": "def total(price):\n    return price\n"}
    checkouts = {name: shop.service(name, files=files) for name in ("merged", "open", "lapsed")}
    edit = """
if role == "solver" and service == "open":
    replace("openapi.yaml", "/orders", "/purchases")
    replace("lib/__init__.py", "price", "cost")
"""
    allowed = '[drift]\napi = ["lib"]\n[expect]\nsymbols = ["lib.total"]\n'
    interfaces = by_name(shop.plan(SOLVER + edit, CAMPAIGN + allowed).fleet(), "interfaces")
    assert interfaces["merged"] == []
    assert {line.split(":")[0] for line in interfaces["open"]} == files.keys()
    assert "open.git: openapi.yaml" in shop.haltwright("fleet", "status").out

    for name in ("merged", "lapsed"):
        checkouts[name].git("pull", "--quiet", "--ff-only", "origin", BRANCH)
        checkouts[name].commit({"notes.txt": "TODO again" if name == "lapsed" else "tidy"})
        checkouts[name].git("push", "--quiet", "origin", "main")
    shop.service("new")
    result = shop.fleet("check")
    expected = {"merged": "holds", "open": "holds", "lapsed": "lapsed", "new": "uncertified"}
    assert (result.code, by_name(result)) == (1, expected)
    assert "`todos == 0` no longer holds" in by_name(result, "reason")["lapsed"]


def test_a_spreadsheet_gets_text_as_text(shop):
    shop.plan(repositories=["=1+1", "-rf"])
    rows = list(csv.DictReader(io.StringIO(shop.haltwright("fleet", "run", "--csv").out)))
    assert [(row["repository"], row["outcome"]) for row in rows] == [
        ("'=1+1", "failed"),
        ("'-rf", "failed"),
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"job": 2}, "Did you mean `jobs`?"),
        ({"jobs": 0}, "jobs: Input should be greater"),
        ({"repositories": []}, "lists no repositories"),
        ({"repositories": ["../nothing/*"]}, "matches no git repository"),
        ({"repositories": ["http://me:hunter2@127.0.0.1/a.git"]}, "holds a password"),
        ({"discover": "echo denied >&2; false"}, "denied"),
        ({"tail": "[overrides.b]\ngoal = 'x'"}, "matches no repository"),
        ({"tail": "[overrides.a]\nlimits = 3"}, 'overrides."a": limits'),
        ({"campaign": "untl = []"}, "Did you mean `until`?"),
        ({"campaign": "until = 'todos'"}, "is not a comparison"),
    ],
)
def test_a_bad_fleet_is_refused_before_anything_is_cloned(shop, keys, message):
    result = shop.plan(**{"repositories": ["a"]} | keys).fleet()
    assert (result.code, message in result.err, "hunter2" in result.err) == (2, True, False)
    assert not (shop.path / ".haltwright").exists()
