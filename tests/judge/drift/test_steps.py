from textwrap import dedent

import pytest

from tests.support import samples
from tests.support.project import predicate

pytestmark = pytest.mark.slow

TESTS = '[checks.tests]\nrun = "python -m pytest"\n'


def drift(project, files, *args):
    project.write(files)
    return project.haltwright("drift", "--json", *args)


def test_on_a_step_repairs_and_expected_symbols_are_exempt(project):
    path = "calc/__init__.py"
    config = f'{TESTS}canary = false\n[drift]\nbehaviour = "review"\n'
    project.create({**samples.CALC, "haltwright.toml": config})
    code = samples.CALC[path].replace("a * 3", "a * 2").replace("a + b", "abs(a + b)")
    result = project.check({path: code})
    assert [(each["rule"], each["line"]) for each in result.json["findings"]] == [("behaviour", 1)]
    assert result.code == 3
    assert drift(project, {}, "--set", "expect.symbols=calc.add").code == 0


def test_changed_lines_can_be_required_to_be_covered(project):
    code = "def sign(a):\n    if a < 0:\n        return -1\n    return 1\n"
    tests = "from a import sign\ndef test_sign():\n    assert sign(2) == 1\n"
    config = f"{TESTS}canary = false\n[drift]\ncovered = true\n"
    project.create({"a.py": code, "test_a.py": tests, "haltwright.toml": config})
    assert project.check({"a.py": code.replace("a < 0", "0 > a")}).code == 0
    findings = project.check({"a.py": code.replace("-1", "0 - 1")}).json["findings"]
    assert [(each["rule"], each["line"]) for each in findings] == [("uncovered", 3)]


def test_golden_commands_are_compared_without_their_noise(project):
    script = dedent("""\
        #!/bin/sh
        echo "run $$ in $PWD: total 10"
        exit 0
    """)
    config = '[checks]\n[drift]\ngolden = ["./report"]\n'
    project.create({"report": script, "haltwright.toml": config})
    assert drift(project, {"report": script + "# nothing\n"}).code == 0
    (found,) = drift(project, {"report": script.replace("10", "11")}).json["findings"]
    assert "total 10`, and now gives" in found["message"]
    assert project.check({"report": script.replace("exit 0", "exit 3")}).rules == {"golden"}
    assert drift(project, {}, "--set", "drift.golden=./missing").code == 2


def test_the_certificate_labels_each_changed_function(project):
    code = dedent("""\
        def pinned(a):
            return old(a)
        def hinted(a: int):
            return old(a)
        def harmful(a):
            return open(old("x"), "w")
        def spaced(a):
            return [a,a]  # TODO
        old = new = abs
    """).replace('old("x")', "str(old(1))")
    config = """
        until = ["old == 0"]
        replays = 0
        [checks.tests]
        run = "python -m pytest"
        [checks.old]
        run = "grep -Hn 'old(' a.py"
        format = "lines"
        fix = "sed -i.bak 's/old(/new(/; s/a,a/a, a/' a.py && rm a.py.bak"
        [drift]
        behaviour = "reject"
    """
    tests = "from a import pinned\ndef test_it():\n    assert pinned(-2) == 2\n"
    project.create({"a.py": code, "test_a.py": tests, "haltwright.toml": config})
    labels = predicate(project.run())["details"]["functions"]
    evidence = {each["name"]: each["evidence"].partition(" on ")[0] for each in labels}
    assert evidence == {
        "pinned": "run by the base's tests, compared",
        "hinted": "compared",
        "harmful": "no evidence",
        "spaced": "identical",
    }
