"""Campaigns that earlier releases stored. Add to these; never make them anew.

Each bundle is a campaign of `tests/support/campaigns.py` that ran out of money half way.
"""

from pathlib import Path

import pytest

BUNDLES = sorted(Path(__file__).parent.glob("format-*/*.bundle"))


def test_there_is_one_of_each_protocol():
    assert {bundle.stem for bundle in BUNDLES} == {"loop", "tasks", "phases", "spec"}


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_opens_verifies_and_resumes(project, bundle):
    project.path.mkdir()
    project.git("init", "--quiet", "--initial-branch=unborn")
    project.git("fetch", "--quiet", str(bundle), "refs/*:refs/*")
    project.git("switch", "--quiet", "main")
    stored = project.run().json
    assert stored["outcome"] == "exhausted"
    assert stored["head"] != stored["base"]
    assert project.haltwright("verify", stored["certificate"]).code == 0
    assert project.run("--set", "limits.usd=100").json["outcome"] == "converged"
    assert project.haltwright("report").code == 0
