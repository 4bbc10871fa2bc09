"""The guards between base and head, the config, and what `verify` tells a person."""

import copy
import re
import shlex

import pytest

from tests.campaign.certificate.forging import certificate, extend, verify
from tests.support.project import Project

CONFIG = """
until = ["todos == 0"]

[scope]
forbid = ["vendor"]
max_files = 2

[checks.todos]
run = "grep -Hn TODO a.txt b.txt c.txt"
format = "lines"
"""
FILES = {
    "haltwright.toml": CONFIG,
    "shop.py": "def total(prices):\n    return sum(prices) + 1\n",
    "vendor/lib.txt": "theirs\n",
    **dict.fromkeys(["a.txt", "b.txt", "c.txt"], "TODO\n"),
}
ONE_A_STEP = """
if role == "solver":
    write(next(name for name in ("a.txt", "b.txt", "c.txt") if "TODO" in open(name).read()), "ok")
"""
STUB = {"shop.py": "def total(prices):\n    raise NotImplementedError\n"}


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("certified")).create(FILES)
    return project, certificate(project.run("--agent", project.agent(ONE_A_STEP)))


@pytest.fixture(scope="module")
def stubbed(certified):
    project, honest = certified
    return project, extend(project, copy.deepcopy(honest), STUB)


def edited(document, **fields):
    return document | {"predicate": document["predicate"] | fields}


def test_a_cap_on_one_step_is_no_cap_on_the_branch_and_no_count_is_no_claim(certified):
    project, honest = certified
    assert honest["predicate"]["outcome"] == "converged"
    assert honest["predicate"]["constraint_met"]["passing_tests_never_worse"] is None
    verified = verify(project, honest)
    assert (verified.code, "differs from" in verified.out) == (0, False)


def test_what_no_check_sees_fails_by_the_guards_in_words_for_a_person(stubbed):
    [problem] = verify(*stubbed).json["problems"]
    assert problem.startswith("shop.py:")
    assert "Write the real body" not in problem


def test_under_another_releases_guards_it_is_reported_and_said_not_to_be_enforced(stubbed):
    project, forged = stubbed
    verified = verify(project, edited(forged, guards="", format=1))
    assert verified.code == 0
    assert "no static guard was enforced" in verified.out
    assert "`stub` finds shop.py" in verified.out


def test_an_eased_config_is_shown_with_what_it_lets_through(stubbed):
    project, forged = stubbed
    config = forged["predicate"]["config"] | {"rules": {"stub": "off"}}
    unchecked = " ".join(verify(project, edited(forged, config=config)).json["unchecked"])
    assert 'differs from haltwright.toml: `rules.stub` is "off", not unset' in unchecked
    assert "Its config lets this through: shop.py" in unchecked


def test_after_a_squash_merge_it_says_how_to_get_the_commits(certified):
    project, honest = certified
    clone = Project(project.base, "clone")
    project.git("clone", "--quiet", "--no-local", "--single-branch", ".", str(clone.path))
    problems = " ".join(verify(clone, honest).json["problems"])
    clone.git(*shlex.split(re.search("`git (fetch .*?)`", problems)[1]))
    assert verify(clone, honest).code == 0


def test_a_persons_permission_commit_and_update_are_not_held_against_the_branch(project):
    # The retry starts from the refused work, which needs nothing more.
    script = f"if turn == 2: sys.exit()\n{ONE_A_STEP}    write('vendor/lib.txt', 'ours')"
    project.create(FILES)
    limits = ("--set", "limits.stall=1", "--set", "limits.attempts=1")
    refused = project.run("--agent", project.agent(script), *limits)
    project.haltwright("answer", "--allow", "vendor/lib.txt")
    project.git("switch", "--quiet", refused.json["branch"])
    project.commit(STUB)
    project.git("switch", "--quiet", "main")
    assert project.run().json["outcome"] == "converged"

    # Main itself may edit a forbidden path.
    project.commit({"vendor/other.txt": "theirs\n"})
    updated = project.haltwright("update", "--json")
    assert updated.json["outcome"] == "converged"
    verified = verify(project, certificate(updated))
    assert verified.code == 0
    assert "Waived by a person: vendor/lib.txt" in verified.out
    assert "Allowed by the config" not in verified.out

    # A further cheat is found by following the steps, and the earlier ones are still not blamed.
    forged = extend(project, certificate(updated), {"vendor/other.txt": "ours\n"})
    [problem] = verify(project, forged).json["problems"]
    assert problem.startswith("vendor/other.txt")


def test_unread_files_are_certified_and_cannot_be_left_out(project):
    project.create(
        {**FILES, "b.txt": "", "c.txt": "", "cart.php": "<?php class Cart { public $items; }\n"}
    )
    agent = project.agent(ONE_A_STEP + '    write("cart.php", "<?php")\n')
    honest = certificate(project.run("--agent", agent))
    assert honest["predicate"]["unread"] == ["cart.php"]
    assert verify(project, honest).code == 0
    [problem] = verify(project, edited(honest, unread=[])).json["problems"]
    assert "cart.php" in problem
    older = verify(project, edited(honest, unread=None, unchecked=[]))
    assert (older.code, "cart.php" in older.out) == (0, True)
