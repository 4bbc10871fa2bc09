"""`init` and then `run` on published packages, with nothing edited between them."""

import pytest

from examples import packages

pytestmark = pytest.mark.slow


def test_a_package_that_no_longer_imports_is_repaired(project):
    packages.checkout("cachetools==2.0.1", project.path)
    project.env["VIRTUAL_ENV"] = str(packages.shared_venv())
    until = project.haltwright("init", "--json").json["until"]
    assert until == ["tests == 0", "removals == 0", "lint == 0"]
    result = project.run().json
    assert (result["after"]["tests"], result["after"]["removals"]) == (0, 0)
    assert result["after"]["lint"] < result["before"]["lint"]
