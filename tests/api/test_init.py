"""`init` and the recipes, through the installed command."""

import os
import pty
import subprocess
import tomllib

import pytest

from tests.support.project import HALTWRIGHT
from tests.support.samples import CALC, FIX_DOUBLE, FIX_NEGATE

UNTIDY = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "shop/__init__.py": "def pair():\n    return list([1, 2])\n",
}
SCRIPT = {
    "main.js": "function sign(a) {\n  return a < 0 ? -1 : a > 0 ? 1 : 0;\n}\n",
    "package.json": "{}",
}
LOOP_CONFIG = """
# Notes for agents

```yaml
phuc_loop_config:
  loop_learnings_file: "NOTES.md"
  loop_scratch_dir: "scratch/calc"
  halting_criterion:
    metric: failing_tests
    target: 0
    command: "python -m pytest tests/ -q 2>&1 | tail -1"
  divergence_threshold: 4  # rounds
  max_iterations: 7
```

halting_criteria:
  primary:
    metric: file count
    constraint: "<= 1"
    evaluation_command: "ls | wc -l"
  secondary:
    metric: passing_test_count
    constraint: ">= 1"

More prose.
"""


@pytest.fixture(autouse=True)
def _bare_python(project):
    """An environment whose pytest is ours, and which has no mypy to wait for."""
    venv = project.base / "venv"
    (venv / "bin").mkdir(parents=True)
    python = os.path.join(os.path.dirname(HALTWRIGHT), "python")
    (venv / "bin/python").write_text(
        f'#!/bin/sh\ncase "$*" in *mypy*) exit 1;; esac\nexec {python} "$@"\n'
    )
    (venv / "bin/python").chmod(0o755)
    project.env["VIRTUAL_ENV"] = str(venv)


def written(project):
    return tomllib.loads((project.path / "haltwright.toml").read_text())


def install_agent(project, name):
    """A stand-in that would leave a mark if it were run."""
    path = project.base / "venv/bin" / name
    path.write_text(f"#!/bin/sh\ntouch {project.base}/ran\n")
    path.chmod(0o755)
    project.env["PATH"] = f"{path.parent}:{project.env['PATH']}"


def test_init_then_run_needs_no_edit_and_never_starts_an_installed_agent(project):
    project.create(UNTIDY)
    install_agent(project, "codex")
    result = project.haltwright("init", "--json")
    assert (result.code, result.json["until"]) == (0, ["lint == 0"])
    assert "codex" in result.json["agents"]
    config = written(project)
    assert (config["scope"], config["drift"]) == ({"roots": ["shop/"]}, {"api": ["shop"]})
    assert "agents" not in config
    assert project.run().json["outcome"] == "converged"
    assert not (project.base / "ran").exists()


def test_failing_tests_become_the_criterion_and_flags_are_written(project):
    project.create(CALC)
    agent = project.agent(f"if role == 'solver':\n    {FIX_DOUBLE}\n    {FIX_NEGATE}")
    goal = 'Say "né"\n\\ [x]\x7f'
    project.haltwright(
        "init", "--agent", agent, "--goal", goal, "--name", "sums", "--set", "replays=0"
    )
    assert (written(project)["goal"], written(project)["until"]) == (goal, ["tests == 0"])
    result = project.run()
    assert (result.json["outcome"], result.json["branch"]) == ("converged", "refactor/sums")


def test_clean_code_gets_a_limit_that_it_misses_and_a_config_is_never_replaced_unasked(project):
    project.create(SCRIPT | {"haltwright.toml": "# mine"})
    assert project.haltwright("init").code == 2
    assert written(project) == {}
    result = project.haltwright("init", "--force")
    assert "Found no tests" in result.out
    assert written(project)["checks"] == {"complexity": {"measure": "complexity", "limit": 2}}


def test_a_loop_config_is_imported_key_by_key(project):
    project.create(CALC | {"CLAUDE.md": LOOP_CONFIG.replace("\n", "\r\n").encode()})
    result = project.haltwright("init", "--json")
    config = written(project)
    assert config["until"] == ["tests == 0", "file_count <= 1"]
    assert config["checks"]["tests"] == {"run": "python -m pytest tests/ -q"}
    assert config["checks"]["file_count"] == {"run": "ls | wc -l", "format": "number"}
    assert (config["limits"], config["learnings"]) == ({"stall": 4, "iterations": 7}, "NOTES.md")
    assert result.json["mapped"]["phuc_loop_config.max_iterations"] == "limits.iterations"
    assert list(result.json["unmapped"]) == [
        "phuc_loop_config.loop_scratch_dir",
        "halting_criteria.secondary",
    ]


@pytest.mark.parametrize(
    ("files", "flags", "said"),
    [
        ({"CLAUDE.md": "phuc_loop_config:\n  a: [\n"}, [], "CLAUDE.md is not valid YAML: line 3"),
        ({"CLAUDE.md": "phuc_loop_config:\n  max_iterations: many\n"}, [], "limits.iterations"),
        ({}, ["--set", "checks.tests.run=no-such-runner"], "cannot measure `tests`"),
        ({}, ["--until", "tsets == 0"], "[checks.tsets]"),
        ({"main.js": "1;\n"}, [], "no criterion to propose"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, files, flags, said):
    project.create(SCRIPT | files)
    result = project.haltwright("init", *flags)
    assert (result.code, said in result.err) == (2, True)
    assert not (project.path / "haltwright.toml").exists()


def test_on_a_terminal_it_asks_again_until_the_criterion_is_valid(project):
    project.create(SCRIPT)
    install_agent(project, "codex")
    ours, theirs = pty.openpty()
    os.write(ours, b"Flatten it\nnonsense\ncomplexity < 1\ncodex\n")
    subprocess.run(
        [HALTWRIGHT, "init"],
        cwd=project.path,
        env=project.env,
        stdin=theirs,
        stderr=theirs,
        check=True,
    )
    os.close(ours)
    os.close(theirs)
    config = written(project)
    assert (config["goal"], config["until"]) == ("Flatten it", ["complexity < 1"])
    assert list(config["agents"]["builder"].values()) == ["codex"]


def test_init_says_where_options_come_from_and_the_bare_command_is_still_the_projects_own(project):
    tox = "[testenv]\ncommands = pytest --doctest-modules calc tests\n"
    project.create(CALC | {"tox.ini": tox, ".github/workflows/ci.yml": "jobs: [\n"})
    result = project.haltwright("init", "--config", project.base / "init.toml")
    assert "tests takes its options from tox.ini: python -m pytest --doctest-modules" in result.err
    assert ".github/workflows/ci.yml cannot be read" in result.err
    assert "until tests == 0 (now 2 failing of 3)" in result.out

    bare = ("--set", "checks.tests.run=python -m pytest", "--set", "replays=0")
    certificate = project.run("--until", "tests <= 2", *bare).json["certificate"]
    assert project.haltwright("verify", certificate).code == 0
