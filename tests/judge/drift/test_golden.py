from textwrap import dedent

import pytest

from tests.judge.drift.test_behaviour import drift

pytestmark = pytest.mark.slow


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
