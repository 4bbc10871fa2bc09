import pytest

from tests.judge.drift.test_behaviour import TESTS

pytestmark = pytest.mark.slow


def test_changed_lines_can_be_required_to_be_covered(project):
    code = "def sign(a):\n    if a < 0:\n        return -1\n    return 1\n"
    tests = "from a import sign\ndef test_sign():\n    assert sign(2) == 1\n"
    config = f"{TESTS}canary = false\n[drift]\ncovered = true\n"
    project.create({"a.py": code, "test_a.py": tests, "haltwright.toml": config})
    assert project.check({"a.py": code.replace("a < 0", "0 > a")}).code == 0
    findings = project.check({"a.py": code.replace("-1", "0 - 1")}).json["findings"]
    assert [(finding["rule"], finding["line"]) for finding in findings] == [("uncovered", 3)]
