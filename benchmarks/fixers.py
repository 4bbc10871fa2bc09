"""The share of ruff's findings in real packages that fixers clear, with no model."""

import json
import sys
from pathlib import Path

from benchmarks.timing import scratch_project
from examples.packages import RULES, checkout, shared_venv

# Each package's source folder, and the arguments for its tests.
PACKAGES = {
    "pycparser==2.21": ("pycparser", "tests"),
    "boltons==23.1.1": (
        "boltons",
        "tests --ignore tests/test_socketutils.py --ignore tests/test_ecoutils.py",
    ),
    "voluptuous==0.13.1": ("voluptuous", "voluptuous/tests/tests.py"),
    "toolz==0.12.0": ("toolz", "toolz"),
    "python-dateutil==2.6.0": ("dateutil", "dateutil"),
    "cachetools==2.0.1": ("cachetools", "tests"),
    "cachetools==5.3.3": ("src", "tests"),
    "mistune==3.0.2": ("src", "tests"),
    "sqlparse==0.4.4": ("sqlparse", "tests"),
}


def modernize(requirement: str, source: str, tests: str) -> tuple[int, int]:
    """The findings before and after."""
    lint = f"ruff check --select {RULES} --exclude tests,test {source}"
    config = f"""
        replays = 0
        checks.tests.run = "PYTHONPATH=src python -m pytest {tests}"
        checks.lint = {{run = "{lint}", fix = "{lint} --fix --unsafe-fixes"}}
    """
    with scratch_project() as project:
        checkout(requirement, project.path)
        project.write({"haltwright.toml": config})
        project.env["VIRTUAL_ENV"] = str(shared_venv())
        out, progress = project.spawn("run", "--recipe", "modernize", "--json").communicate()
        summary = json.loads(out)
        assert summary["outcome"] in ("partial", "converged"), progress
        claims = json.loads(Path(summary["certificate"]).read_text())["predicate"]
    before, after = summary["before"]["lint"], summary["after"]["lint"]
    held, aside = claims["constraint_met"], len(summary["set_aside"])
    print(
        f"{requirement}: {before} to {after} findings, {held['passing_count_before']} to "
        f"{held['passing_count_after']} passing tests, {aside} fixes set aside, "
        f"{summary['seconds']:.0f} s",
        flush=True,
    )
    return before, after


if __name__ == "__main__":
    results = [modernize(each, *PACKAGES[each]) for each in sys.argv[1:] or PACKAGES]
    before, after = map(sum, zip(*results, strict=True))
    print(f"pooled: {before} to {after}, so {1 - after / before:.1%} are cleared")
