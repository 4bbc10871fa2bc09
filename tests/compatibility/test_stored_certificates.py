"""Certificates of converged campaigns that earlier releases wrote. Add to these; never remake them.

Each is of a campaign of `tests/support/campaigns.py`, and has its commits in a bundle beside it.
"""

from pathlib import Path

import pytest

CERTIFICATES = sorted(Path(__file__).parent.glob("converged-format-*/*.json"))


@pytest.mark.parametrize("path", CERTIFICATES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_still_holds(project, path):
    project.path.mkdir()
    project.git("init", "--quiet", "--initial-branch=unborn")
    project.git("fetch", "--quiet", str(path.with_suffix(".bundle")), "refs/*:refs/*")
    project.git("switch", "--quiet", "main")
    verified = project.haltwright("verify", path, "--json").json
    assert (verified["outcome"], verified["problems"]) == ("converged", [])
