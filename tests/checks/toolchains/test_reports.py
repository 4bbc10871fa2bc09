"""Reports as build tools leave them. A shell script stands in for Maven and for Gradle."""

import pytest

from tests.support.toolchains import measured

REPORT = '<testsuite><testcase classname="shop.CalcTest" name="adds"/></testsuite>'


def stand_in(folder, ending):
    return (
        f"#!/bin/sh\necho $*\nmkdir -p {folder}\necho '{REPORT}' > {folder}/TEST-a.xml\n{ending}\n"
    )


@pytest.mark.parametrize(
    ("program", "folder", "flag", "cut_short"),
    [
        ("mvnw", "core/target/surefire-reports", "-Dmaven.test.failure.ignore=true", "exit 1"),
        ("gradlew", "build/test-results/test", "--continue", "echo '> Task :b:compileJava FAILED'"),
    ],
)
def test_the_usual_folders_are_read_unless_the_build_broke(
    project, program, folder, flag, cut_short
):
    project.create({program: stand_in(folder, ""), f"{folder}/TEST-stale.xml": REPORT})
    found = measured(project, f"./{program} test")
    assert ([case.id for case in found.cases], flag in found.log) == (["shop.CalcTest::adds"], True)
    project.commit({program: stand_in(folder, cut_short)})
    assert measured(project, f"./{program} test").reason


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        (
            "1..4\nok 1 - a\nnot ok 2 b\n"
            "  ---\n  out: |\n    ok 9\n  ...\nok 3 # SKIP\nnot ok 4 # TODO\n",
            ["passed", "failed", "skipped", "xfailed"],
        ),
        ("\ufeffok 1\r\n1..1\r\n", ["passed"]),
        ("1..2\nok 1\n", None),
        ("ok 1\n", None),
        ("1..1\nok 1\nBail out! no database\n", None),
    ],
)
def test_tap_must_keep_to_its_plan(project, text, outcomes):
    project.create({"saved": text.encode()})
    found = measured(project, "cp saved out.tap", format="tap", report="out.tap")
    if outcomes:
        assert [case.outcome for case in found.cases] == outcomes
    else:
        assert "ended before" in found.reason
