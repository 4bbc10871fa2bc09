"""An import that is copied along with code brings its old finding, which is not a new one."""

import pytest

from tests.support.project import predicate

LINT = '[checks.lint]\nrun = "ruff check --select UP035,E402,F401,I001"\n'
HEADER = "from typing import Sequence, Mapping\nimport os\n\nSTART = 1\nimport re\n\n\n"
KEYS = "def keys(table: Mapping, rows: Sequence):\n    return re.split(',', table['keys'])\n"
WORDS = "def words(table: Mapping):\n    return re.findall('[a-z]+', table.text.lower())\n"
FILES = {"a.py": f"{HEADER}{KEYS}\n\n{WORDS}"}
LEFT = f"{HEADER}{KEYS}"
COPIED = "from typing import Mapping\n\nEND = 2\nimport re\n\n\n"


@pytest.mark.parametrize(
    ("edits", "new"),
    [
        ({"a.py": LEFT, "b.py": COPIED + WORDS}, []),
        ({"a.py": LEFT, "b.py": HEADER.replace("import os\n", "") + WORDS}, ["F401"]),
        ({"a.py": LEFT, "b.py": "import os\n" + COPIED + WORDS}, ["F401"]),
        (
            {"a.py": LEFT, "b.py": COPIED.replace("re\n", "json\nimport re\n") + WORDS + "json"},
            ["E402"],
        ),
        ({"b.py": COPIED + "def size(of: Mapping):\n    return re.I\n"}, ["E402", "UP035"]),
    ],
    ids=["needed", "a name unused", "unused in both", "another import", "no code came along"],
)
def test_which_are_new(project, edits, new):
    result = project.create(FILES | {"haltwright.toml": LINT}).check(edits)
    found = [it["message"] for it in result.json["findings"] if it["rule"] == "new-finding"]
    assert sorted(message.split()[5].rstrip(":") for message in found) == new
    assert result.json["after"]["lint"] == result.json["before"]["lint"] + len(new)


def test_a_campaign_that_holds_its_lint_converges_and_the_last_copy_still_counts(project):
    size = '[checks.size]\nmeasure = "size"\nlimit = 10\npaths = ["a.py"]\n'
    config = f'until = ["size == 0", "lint <= 4"]\n{LINT}{size}'
    project.create(FILES | {"haltwright.toml": config})
    agent = project.agent(f"""
        if role == "solver":
            write("a.py", {LEFT!r})
            write("b.py", {COPIED + WORDS!r})
    """)
    result = project.run("--agent", agent)
    said = predicate(result)
    assert (result.code, said["after"], said["waivers"]) == (0, {"lint": 4, "size": 0}, [])
    assert project.haltwright("verify", result.json["certificate"]).code == 0

    project.git("checkout", "--quiet", "--detach", result.json["branch"])
    repaired = "import re\nfrom collections.abc import Mapping, Sequence\n\nSTART = 1\n" + KEYS
    checked = project.check({"a.py": repaired}, "--base", "main")
    assert (checked.code, checked.json["after"]["lint"]) == (0, 2)
