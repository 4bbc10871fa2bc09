"""Checks other than tests: findings are known by identity, not by their count or line."""

import json

import pytest

from haltwright.source.languages import all_languages
from haltwright.source.removals import removals
from haltwright.source.syntax import Source

LINT = "checks.lint.run=ruff check --select F401,E711 --output-format concise --fix ."
BEFORE = "import os\nimport re\n\n\ndef f(x):\n    return x == None\n"


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        ({"a.py": '"""Doc."""\n\n' + BEFORE}, set()),
        ({"a.py": "import os\nimport re\nfrom b import f as f", "b.py": BEFORE[22:]}, set()),
        ({"a.py": BEFORE.replace("x", "value")}, set()),
        ({"a.py": BEFORE.replace("import os\nimport re", "import sys")}, {"new-finding"}),
    ],
    ids=["shifted", "moved", "edited", "a falling total"],
)
def test_identity(project, files, rules):
    result = project.create({"a.py": BEFORE}).check(files, "--set", LINT)
    assert result.json["before"] == {"lint": 3}
    assert result.rules & {"new-finding", "trade"} == rules


def test_a_trade_in_a_check_that_is_being_driven_down_needs_review(project):
    traded = {"a.py": BEFORE.replace("import os\nimport re", "import sys")}
    result = project.create({"a.py": BEFORE}).check(
        traded, "--set", LINT, "--set", "until=lint == 0"
    )
    assert (result.code, result.rules) == (3, {"trade"})


def test_mypy(project):
    project.create({"a.py": "x: int = 'a'\n"})
    result = project.check(
        {"a.py": "#\nx: int = 'a'\ny: str = 1\n"}, "--set", "checks.t.run=mypy --pretty a.py"
    )
    assert [(f["path"], f["line"]) for f in result.json["findings"]] == [("a.py", 3)]


def sarif(*rules):
    results = [{"ruleId": rule, "message": {"text": "bad"}} for rule in rules]
    return json.dumps({"runs": [{"results": results}]})


JUNIT = "<testsuite><testcase name='a'/><testcase name='a'>{}</testcase></testsuite>"


@pytest.mark.parametrize(
    ("form", "before", "after", "rule"),
    [
        ("sarif", sarif("A", "B"), sarif("C"), "new-finding"),
        ("sarif", sarif("A"), "{", "unmeasured"),
        ("lines", "x:1: A1 one\nx:2: A1 two", "x:1: A1 three", "new-finding"),
        ("junit", JUNIT.format(""), JUNIT.format("<skipped/>"), "test-lost"),
        ("number", "coverage: 81.5%", "coverage: 79%", "criterion"),
        ("number", "81", "no data", "unmeasured"),
    ],
)
def test_formats(project, form, before, after, rule):
    until = 'until = ["c >= 80"]' if form == "number" else ""
    config = f'{until}\n[checks.c]\nrun = "cat out"\nformat = "{form}"'
    project.create({"haltwright.toml": config, "out": before})
    project.write({"haltwright.toml": None, "out": after})
    assert rule in project.check({"haltwright.toml": config}).rules


def test_a_committed_report_is_not_a_fresh_one(project):
    project.create({"out.xml": JUNIT.format("")})
    result = project.check({}, "--set", 'checks.c={run="true", format="junit", report="out.xml"}')
    assert result.code == 2
    assert "did not write its report" in result.err


def test_size_and_complexity_are_the_excess_over_the_limit(project):
    branches = "".join(f"    if x == {n}:\n        x += 1\n" for n in range(5))
    project.create({"a.py": f"def f(x):\n{branches}", "b.ts": "const g = (x) => x ? 1 : x ? 2 : 3"})
    settings = ['checks.s={measure="size", limit=4}', 'checks.c={measure="complexity", limit=2}']
    result = project.check({}, "--set", settings[0], "--set", settings[1])
    assert result.json["after"] == {"s": 7, "c": 5}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from collections import Set as S, deque",
            "from collections import deque\nfrom collections.abc import Set as S",
        ),
        (
            "import collections as c\nc.Sized",
            "import collections as c\nimport collections.abc\ncollections.abc.Sized",
        ),
        ("if x: from time import clock", "if x: from time import perf_counter as clock"),
        ("import fractions, math\nfractions.gcd", "import fractions, math\nmath.gcd"),
        ("collections = f()\ncollections.Set", None),
        (
            "try:\n  from collections import Set\nexcept ImportError:\n  Set = set",
            None,
        ),
    ],
)
def test_standard_library_removals(old, new):
    source = Source(old.encode(), all_languages()["python"])
    repairs = {change for use in removals(source) for change in use.repair}
    assert source.rewrite(repairs).decode() == (new or old)
