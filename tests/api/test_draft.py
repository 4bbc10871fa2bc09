"""`init --draft` and `run --draft`, with a scripted surveyor."""

import json
import os
import pty
import subprocess
import tomllib

import pytest

from tests.support.project import HALTWRIGHT

GOAL = "Stop calling old_price"
SHOP = {
    "shop/__init__.py": """
        def price(amount):
            return amount * 2


        def old_price(amount):
            return amount * 2


        def total(amount):
            return old_price(amount) + 1
    """,
    "tests/test_shop.py": """
        from shop import total


        def test_total():
            assert total(2) == 5
    """,
}
OLD_CALLS = """
name = "prices"
until = ["old == 0"]

[checks.old]
language = "python"
pattern = "old_price($AMOUNT)"
"""
FIX = 'replace("shop/__init__.py", "return old_price", "return price")'
PLAN = """
### Task T1: Call price
Files: shop/__init__.py
{verify}
- [ ] T1 complete
"""


@pytest.fixture
def shop(project):
    return project.create(SHOP)


def agent(project, *drafts, verify=""):
    """The surveyor gives these drafts in turn, and then repeats the last."""
    (project.base / "drafts.json").write_text(json.dumps(drafts))
    return project.agent(f"""
        if role == "surveyor":
            drafts = json.loads((OUTSIDE / "drafts.json").read_text())
            write("shop/left.py", "")
            reply(config=drafts[min(turn, len(drafts)) - 1], summary="Mind the rounding.")
        elif role == "planner":
            write("refactor-prices.md", {PLAN.format(verify=verify)!r})
        elif role in ("solver", "engineer", "implementer"):
            {FIX}
            reply(summary="Call price")
    """)


def draft(project, command, agent, *flags):
    return project.haltwright(command, "--draft", "--goal", GOAL, "--agent", agent, *flags)


def written(project):
    return tomllib.loads((project.path / "haltwright.toml").read_text())


def assert_nothing_is_left(project):
    assert project.git("status", "--porcelain", "--untracked-files=all") == ""
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert project.worktrees() == []


def test_one_sentence_ends_converged_and_the_same_command_then_resumes(shop):
    command = agent(shop, OLD_CALLS)
    result = draft(shop, "run", command, "--json", "--set", "replays=0")
    assert (result.code, result.json["outcome"]) == (0, "converged")
    assert "old_price(amount) + 1" not in shop.show("refactor/prices", "shop/__init__.py")
    assert "left.py" not in shop.git("ls-tree", "-r", "refactor/prices")

    config = written(shop)
    assert (config["goal"], config["until"]) == (GOAL, ["old == 0"])
    assert set(config["checks"]) == {"tests", "old"}, "a linter that the project does not use goes"
    for line in (
        "old: 1  (old_price($AMOUNT))",
        "tests: 0 failing of 1  (",
        "May be removed: ",
        "Done means: old == 0; no check is worse.",
    ):
        assert line in result.err
    [survey] = shop.calls("surveyor")
    assert GOAL in survey["brief"]
    assert config["checks"]["tests"]["run"] in survey["brief"]

    calls = len(shop.calls())
    assert draft(shop, "run", command).code == 0
    other = shop.haltwright("run", "--draft", "--goal", "Another goal", "--agent", command)
    assert (other.code, len(shop.calls()), written(shop)) == (2, calls, config)
    assert "is not for this goal" in other.err


BAD_DRAFTS = [
    ("", "has no `config`"),
    ("until = [", "the draft"),
    (f'replays = 0\ngoal = "Less"\n{OLD_CALLS}', "may not set `replays`, `goal`"),
    (f'{OLD_CALLS}[rules]\nstub = "off"', "may not set `rules`"),
    (f'{OLD_CALLS}[agents.builder]\nrun = "true"', "may not set `agents`"),
    (f'{OLD_CALLS}[checks.tests]\nrun = "true"', "checks.tests: this check was detected"),
    (f'{OLD_CALLS}[checks.tests]\nflaky = ["*"]', "may not set `flaky`"),
    (f'{OLD_CALLS}[checks.more]\nrun = "true"\ncanary = false', "may not set `canary`"),
    ('checks = ["tests"]', "write each check as a table"),
    (f"{OLD_CALLS}[scope]\nrots = []", "unknown key `rots`"),
    (f'protocol = "swarm"\n{OLD_CALLS}', "unknown protocol `swarm`"),
    ('until = ["nothing == 0"]', "needs a table [checks.nothing]"),
    ('name = "prices"', "there is no halting criterion"),
    (OLD_CALLS.replace("prices", "taken"), "`taken`, or its branch, exists already"),
    (f'{OLD_CALLS}paths = ["nowhere"]', "no committed source file to read"),
    (f'{OLD_CALLS}[checks.more]\nrun = "no-such-tool"', "cannot measure `more`"),
    (f'setup = "exit 1"\n{OLD_CALLS}', "cannot measure `tests`"),
    (f'{OLD_CALLS}[drift]\ngolden = ["no-such-tool"]', "`no-such-tool` was not found"),
    (OLD_CALLS.replace("old_price", "older_price"), "already holds"),
]


def test_each_bad_draft_goes_back_with_its_reason(shop):
    shop.git("branch", "refactor/taken")
    command = agent(shop, *(text for text, _ in BAD_DRAFTS), OLD_CALLS)
    result = draft(shop, "init", command, "--yes", "--json", "--set", "limits.attempts=30")
    assert (result.code, result.json["before"]) == (0, {"tests": 0, "old": 1})
    briefs = [call["brief"] for call in shop.calls("surveyor")]
    for (text, reason), brief in zip(BAD_DRAFTS, briefs[1:], strict=True):
        sent_back = brief.partition("was sent back")[2].partition("An earlier one")[0]
        assert text.strip() in sent_back
        assert reason in sent_back.partition("The reason:")[2]
    assert "setup" not in written(shop)


def test_after_the_last_attempt_nothing_is_written(shop):
    result = draft(shop, "run", agent(shop, 'until = ["tests == 0"]'), "--set", "limits.attempts=2")
    assert (result.code, len(shop.calls())) == (2, 2)
    assert "already holds" in result.err.partition("no usable config in 2 attempts")[2]
    assert_nothing_is_left(shop)


def test_new_commands_and_exceptions_wait_for_a_yes_which_approves_what_was_shown(shop):
    ran = shop.base / "ran"
    long_command = f"echo check >> {ran} # {'x' * 500}\n: \x1b[2K"
    risky = f"""
        setup = "echo setup >> {ran}"
        {OLD_CALLS}
        [checks.mine]
        run = {json.dumps(long_command)}
        fix = "echo fix >> {ran}"
        [drift]
        golden = ["echo golden >> {ran}"]
        samples = ["echo samples >> {ran}"]
        openapi_run = ["echo openapi >> {ran}"]
        [expect]
        tests = ["tests/test_shop.py"]
        config = ["tox.ini"]
        symbols = ["shop.old_*", "shop.total", "shop/", "shop"]
    """
    command = agent(shop, risky, OLD_CALLS)
    refused = draft(shop, "run", command, "--json")
    assert (refused.code, refused.json["outcome"], ran.exists()) == (3, "blocked", False)
    asked = ["echo setup", "echo fix", "echo golden", "echo samples", "echo openapi"]
    for shown in (*asked, repr(long_command), "tests/test_shop.py", "tox.ini", "shop.old_*"):
        assert shown in refused.err
    assert "tests: shop/\n" in refused.err and "tests: shop\n" in refused.err
    assert "shop.total" not in refused.err
    assert_nothing_is_left(shop)

    approved = draft(shop, "init", command, "--yes")
    assert (approved.code, len(shop.calls())) == (0, 1)
    assert repr(long_command) in approved.err
    assert {"setup", "check"} <= set(ran.read_text().split())
    assert (
        "May be removed: the names shop.old_*, shop.total, shop/, shop; the tests " in approved.out
    )


def test_a_command_that_plain_init_would_write_needs_no_yes(shop):
    shop.commit({"shop/more.py": "PAIR = list([1, 2])\n"})
    assert shop.haltwright("init", "--config", shop.base / "plain.toml").code == 0
    plain = tomllib.loads((shop.base / "plain.toml").read_text())["checks"]
    text = f"""
        until = ["style == 0", "lint == 0"]
        expect.symbols = ["shop.old_price"]
        checks.tests.run = {json.dumps(plain["tests"]["run"])}
        checks.style.run = {json.dumps(plain["lint"]["run"])}
    """
    assert draft(shop, "init", agent(shop, text)).code == 0
    assert written(shop)["checks"]["lint"] == plain["lint"]


@pytest.mark.parametrize(("typed", "code"), [(b"y\n", 0), (b"n\n", 3)])
def test_on_a_terminal_it_asks(shop, typed, code):
    ran = shop.base / "ran"
    command = agent(shop, f'{OLD_CALLS}[checks.mine]\nrun = "touch {ran}"')
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    arguments = [HALTWRIGHT, "init", "--draft", "--goal", GOAL, "--agent", command]
    env = shop.env | {"TERM": "dumb"}
    finished = subprocess.run(arguments, cwd=shop.path, env=env, stdin=theirs, stderr=theirs)
    shown = os.read(ours, 2**16).decode()
    os.close(ours)
    os.close(theirs)
    assert f"checks.mine.run runs: touch {ran}" in shown
    assert (finished.returncode, ran.exists()) == (code, code == 0)
    assert (shop.path / "haltwright.toml").exists() == (code == 0)


def test_a_planner_writes_the_plan_and_its_verify_needs_a_yes(shop):
    ran = shop.base / "ran"
    text = 'name = "prices"\nprotocol = "tasks"\nuntil = ["tests == 0"]'
    command = agent(shop, text, verify=f"Verify: `touch {ran}`")
    flags = ("--set", "replays=0", "--set", 'pipeline=["engineer"]')
    refused = draft(shop, "run", command, *flags)
    assert (refused.code, ran.exists()) == (3, False)
    assert f"T1's Verify runs: touch {ran}" in refused.err
    assert_nothing_is_left(shop)

    result = draft(shop, "run", command, *flags, "--yes", "--json")
    assert (result.json["outcome"], ran.exists()) == ("converged", True)
    assert [call["role"] for call in shop.calls()][:3] == ["surveyor", "planner", "engineer"]
    assert "Done means: 1 task merged; tests == 0 (holds already)" in result.err
    assert "first move your untracked refactor-prices.md" in shop.haltwright("run").out


def test_phases_do_not_wait_for_a_person_and_the_users_flags_win(shop):
    command = agent(shop, f'protocol = "phases"\n{OLD_CALLS}[scope]\nforbid = []')
    flags = ("--until", "old <= 0", "--set", "scope.forbid=docs")
    assert draft(shop, "init", command, *flags).code == 0
    config = written(shop)
    assert (config["mode"], config["plan"]) == ("autonomous", "refactor-prices.md")
    assert (config["until"], config["scope"]["forbid"]) == (["old <= 0"], "docs")
    assert "T1" in (shop.path / "refactor-prices.md").read_text()
    [planned] = shop.calls("planner")
    for told in ("Mind the rounding.", "old_price($AMOUNT)", "Never touch: `docs`", "old <= 0"):
        assert told in planned["brief"]


def test_a_plan_that_the_judge_must_refuse_goes_back_to_the_planner(shop):
    command = agent(shop, 'name = "prices"\nprotocol = "tasks"\nscope.forbid = ["shop"]')
    result = draft(shop, "init", command, "--set", "limits.attempts=2")
    assert result.code == 2
    assert "T1 lists shop/__init__.py" in shop.calls("planner")[1]["brief"]
    assert_nothing_is_left(shop)


def test_a_surveyors_question_needs_a_person(shop):
    result = draft(shop, "init", shop.agent('reply(blocked="Which price is the old one?")'))
    assert (result.code, len(shop.calls())) == (3, 1)
    assert "Which price is the old one?" in result.err
    assert_nothing_is_left(shop)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("init", "--agent", "true"), "needs a goal"),
        (("init", "--goal", GOAL), "no agent plays the surveyor"),
        (("run", "--goal", GOAL, "--agent", "true", "--recipe", "split"), "not both"),
    ],
)
def test_what_a_draft_cannot_start_from(shop, flags, cause):
    result = shop.haltwright(*flags, "--draft")
    assert (result.code, cause in result.err) == (2, True)
    assert_nothing_is_left(shop)
