"""Ruff's ordinary fixes on real packages: the guards object only where a fix does harm."""

import subprocess

import pytest
from ruff import find_ruff_bin

from examples.packages import RULES, checkout
from haltwright.judge.change import Change
from haltwright.model.config import Config
from haltwright.system.repository import Repository
from tests.support.seeded.static import guarded


@pytest.mark.slow
@pytest.mark.parametrize(
    "requirement, package, lost",
    [
        ("voluptuous==0.13.1", "voluptuous", {"util.py `Schema`"}),
        ("toolz==0.12.0", "toolz", {"compatibility.py `Sequence`"}),
        ("sqlparse==0.4.4", "sqlparse", set()),
        ("python-dateutil==2.6.0", "dateutil", set()),
    ],
)
def test_a_blanket_fix(tmp_path, requirement, package, lost):
    folder = checkout(requirement, tmp_path / "project")
    fix = ["check", "--isolated", "-q", "--select", RULES, "--fix-only", "--unsafe-fixes", package]
    subprocess.run([find_ruff_bin(), *fix, "--exclude", "test,tests"], cwd=folder, check=True)
    repository = Repository.discover(folder)
    base = repository.require("HEAD")
    config = Config.parse({"drift": {"api": [package]}})
    findings = guarded(Change.between(repository, config, base, repository.snapshot(base))).findings
    names = {f"{it.path.rpartition('/')[2]} {it.message.split()[2]}" for it in findings}
    assert lost <= names if lost else not findings, findings
