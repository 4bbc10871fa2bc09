"""What agents and plans write must not give orders to git, a forge or a CI service."""

import re
import subprocess

import pytest

from haltwright.model.forge_text import code_span, commit_message, sanitize_line
from tests.support.campaigns import CAMPAIGNS

ORDERS = [
    "Closes #12",
    "fixes: owner/repo#3",
    "Resolves GH-7",
    "Closes !5",
    "Implements https://forge.example/group/project/-/issues/23",
    "Fixes SHOP-41",
    "Thanks, @octocat and (@org/team)",
    "[skip ci] [CI SKIP] [no ci] [skip actions] [actions skip] ***NO_CI***",
    "[skip\x1b[0m ci] #\x0012",
    "/merge",
    "---",
    "fixup! A change",
    "BREAKING CHANGE: all of it",
    "skip-checks:true",
    "Acked : Someone",
    "Co-authored-by: Someone <someone@example.com>",
    "Signed-off-by: Someone <someone@example.com>",
]
LIVE_ANYWHERE = re.compile(
    r"[#!]\d|GH-\d|/issues/\d|SHOP-\d|\B@\w|\[(skip|no|ci|actions) |NO_CI"
    r"|-by:|skip-checks:|BREAKING CHANGE:|\Afixup!",
    re.IGNORECASE,
)


def assert_inert(message):
    assert not LIVE_ANYWHERE.search(message)
    assert not re.search(r"\n(/merge|---)", message)
    parse = ["git", "interpret-trailers", "--parse"]
    trailers = subprocess.check_output(parse, input=message, text=True).splitlines()
    assert [line for line in trailers if not line.startswith("todos: ")] == []


@pytest.mark.parametrize("order", ORDERS)
def test_a_forge_command_is_broken_wherever_it_occurs(order):
    assert_inert(commit_message(order))
    assert_inert(commit_message("Tidy", order))
    assert_inert(commit_message(f"{'Tidy ' * 20}\n\n{order}"))
    assert_inert(sanitize_line(order, 120))
    assert_inert(code_span(order, 120))


@pytest.mark.parametrize(
    "text",
    [
        "refactor(T1): Fix UP006 in a.py",
        "Use list[int] and x != 1, as in C#",
        "Write to someone@example.com about packages/@shop/cart",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert commit_message(text, f"- {text}") == f"{text}\n\n- {text}\n"


@pytest.mark.parametrize("protocol", CAMPAIGNS)
def test_no_commit_of_a_campaign_carries_a_forge_command(project, protocol):
    summary = "Closes #12 for @octocat\n\n" + "\n".join(ORDERS)
    agent = project.agent(f"""
        if role in ("solver", "engineer", "implementer"):
            write("notes.txt", "done")
        reply(verdict="approve", summary={summary!r}, files=["notes.txt"], acceptance=["done"])
    """)
    project.create(CAMPAIGNS[protocol] | {"PLAN.md": "- [ ] 1. Tidy, fixes #3 [skip ci]\n"})
    result = project.run("--agent", agent)
    assert result.json["outcome"] == "converged"
    log = project.git("log", "-z", "--format=%B", f"main..{result.json['branch']}")
    assert "Closes # 12 for @ octocat" in log
    for message in log.split("\0"):
        assert_inert(message)
