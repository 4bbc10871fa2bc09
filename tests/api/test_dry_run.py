"""`run --dry-run`, held against the runs that it forecasts."""

import re
from collections import Counter

import pytest

from tests.support.campaigns import CAMPAIGNS
from tests.support.samples import CALC, UNTIL_GREEN

FIXED_IN_PART = """
    until = ["todos == 0"]
    [checks.todos]
    run = "grep -Hn TODO *.txt"
    format = "lines"
    fix = "sed -i s/TODO/done/ a*.txt"
    [checks.pinned]
    run = "grep -q TODO a1.txt"
    [agents.builder]
    run = "an-agent-that-is-not-installed"
"""


def footprint(project):
    campaigns = list(project.path.glob(".git/haltwright/campaigns/*/*"))
    return project.git("for-each-ref"), project.git("status", "--short"), campaigns


def test_it_tries_the_fixers_needs_no_agent_and_leaves_nothing(project):
    names = ["a1", "a2", "a3", *(f"b{number}" for number in range(35))]
    project.create({"haltwright.toml": FIXED_IN_PART} | {f"{name}.txt": "TODO" for name in names})
    before = footprint(project)
    result = project.run("--dry-run")
    forecast, fixers = result.json, result.json["fixers"]
    assert (result.code, forecast["metrics"]["todos"], fixers["after"]["todos"]) == (0, 38, 36)
    assert [fix["path"] for fix in fixers["set_aside"]] == ["a1.txt"]
    assert (forecast["steps"], forecast["calls"], forecast["with_codemod"]["steps"]) == (4, 9, 2)
    assert "kept" not in result.err

    text = project.haltwright("run", "--dry-run", "--until", "todos <= 20").out
    assert "38 -> 36 after fixers" in text
    assert "With no codemod: 2 steps, 5 calls" in text
    assert "How long the agents take" in text
    refused = project.haltwright("run", "--dry-run", "--draft", "--goal", "Tidy up")
    assert (refused.code, "init --draft" in refused.err) == (2, True)
    assert (footprint(project), project.worktrees()) == (before, [])


@pytest.mark.parametrize("protocol", CAMPAIGNS)
def test_the_forecast_is_close_to_the_run(project, protocol):
    log = project.base / "roles"
    files = CAMPAIGNS[protocol] | {"notes.txt": "TODO one\n"}
    files["agent"] = files["agent"].replace("cat >", f"echo $HALTWRIGHT_ROLE >>{log}; cat >")
    before = footprint(project.create(files))
    forecast = project.run("--dry-run").json
    assert (footprint(project), log.exists()) == (before, False)

    result = project.run()
    called = Counter(log.read_text().split())
    expected = Counter(forecast["calls_by_role"])
    del expected["simplifier"]  # these changes are too small for it, which no forecast can know
    assert (result.json["outcome"], called) == ("converged", expected)
    assert re.search(r"certifying: measuring again in a fresh checkout; about \d", result.err)


def test_a_spec_that_is_yet_to_be_written_is_audited_too_and_no_agent_need_be_named(project):
    project.create(
        {"haltwright.toml": 'protocol = "spec"\ngoal = "Tidy up"\nchecks.ok.run = "true"'}
    )
    forecast = project.run("--dry-run").json
    assert forecast["calls_by_role"] == {"author": 1, "auditor": 3, "implementer": 2, "red_team": 2}
    assert "No agent plays the author" in forecast["notes"][0]


@pytest.mark.slow
def test_a_campaign_that_exists_is_forecast_from_where_it_stands(project):
    project.create(CAMPAIGNS["tasks"])
    limited = project.run("--set", "limits.usd=3", "--set", "limits.jobs=1")
    merged = sum(task["status"] == "merged" for task in limited.json["tasks"])
    assert (limited.json["outcome"], merged) == ("exhausted", 1)
    before = footprint(project)
    left = project.run("--dry-run", "--set", "limits.usd=50").json
    assert (left["resumes"], left["steps"], footprint(project)) == (True, 2, before)
    assert "exhausted" in left["notes"][0]

    assert project.run("--set", "limits.usd=50").code == 0
    done = project.run("--dry-run").json
    assert (done["calls"], done["notes"]) == (0, ["It has converged, so nothing is left."])


def test_a_suite_is_shown_with_its_size(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    assert "tests  2 failing of 3" in project.haltwright("run", "--dry-run").out
