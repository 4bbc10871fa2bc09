"""Which findings of a check are new, once code has moved."""

import re

import pytest

from haltwright.judge.checks.new_finding import compare_findings
from haltwright.model.measurement import Finding, Measurement
from tests.judge.guards.snippets import changed

RUN = "def run(a):\n    total = a.x + a.y * 3\n    return eval(total)\n"
FILES = {"a.py": f"import os\n{RUN}", "b.py": "def other():\n    return 1\n", "c.py": "x = 1\n"}


def linted(tree):
    """Stands in for a linter: `import os` is unused, and `eval` is blamed on its function."""
    found = []
    for path in tree.files:
        name = ""
        for number, line in enumerate(tree.text(path).split("\n"), 1):
            name = (re.findall(r"def (\w+)", line) or [name])[0]
            for word, message in (("import os", "`os` is unused"), ("eval", f"`{name}` is unsafe")):
                if word in line:
                    found.append(Finding(rule=word, path=path, line=number, message=message))
    return Measurement(kind="findings", findings=tuple(found))


@pytest.mark.parametrize(
    "edits, new",
    [
        ({"a.py": f"# Runs.\n\nimport os\n{RUN}"}, []),
        ({"a.py": "", "b.py": ("def other", f"import os\n{RUN}def other")}, []),
        (
            {
                "a.py": (RUN, ""),
                "b.py": ("1\n", "1\n" + RUN.replace("run", "go").replace("l)", "l, {})")),
            },
            [],
        ),
        ({"a.py": ("import os\n", ""), "c.py": "import os\nx = 1\n"}, ["c.py"]),
        ({"a.py": ("eval", "int"), "b.py": ("return 1", "return eval(ONE)")}, ["b.py"]),
        ({"a.py": ("eval", "int"), "c.py": "def run():\n    print(eval(TWO))\n"}, ["c.py"]),
        ({"c.py": RUN}, ["c.py"]),
    ],
)
def test_a_finding_follows_its_code(stage, edits, new):
    change = changed(stage, FILES, edits)
    found, _ = compare_findings(change, linted(change.base), linted(change.head))
    assert [finding.path for finding in found] == new


@pytest.mark.parametrize("home, rules", [("lib/b.py", {"suppression"}), ("src/b.py", set())])
def test_a_finding_is_not_fixed_by_moving_it_out_of_the_checks_sight(project, home, rules):
    code = "def f():\n    return limit\n"
    config = '[checks.lint]\nrun = "ruff check --select F src"'
    project.create({"haltwright.toml": config, "src/a.py": code, "src/keep.py": ""})
    assert project.check({"src/a.py": None, home: f"limit = 1\n{code}"}).rules == rules
