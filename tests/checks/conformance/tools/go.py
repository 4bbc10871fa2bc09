"""go test and go vet."""

import re
from collections import Counter

from tests.checks.conformance.table import Row, Table
from tests.support.toolchains import use_go

FILES = {
    "go.mod": "module example.test/shop\n\ngo 1.21\n",
    "calc/calc.go": """
        package calc

        func Same(a int) int {
            a = a
            return a
            return 0
        }
    """,
    "calc/calc_test.go": """
        package calc

        import "testing"

        func TestFails(t *testing.T) { t.Fatal("no") }

        func TestParent(t *testing.T) {
            t.Run("passes", func(t *testing.T) { t.Parallel() })
            t.Run("fails", func(t *testing.T) { t.Fail() })
        }

        func TestLong(t *testing.T) {
            if testing.Short() { t.Skip() }
        }

        func BenchmarkSame(b *testing.B) {}
    """,
    "untested/untested.go": "package untested\n",
}


def count_tests(output):
    """Go prints no totals, and names the tests that pass only under `-v`."""
    words = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
    return Counter(words[word] for word in re.findall(r"(?m)^ *--- (PASS|FAIL|SKIP): ", output))


GO_TEST = Table(
    "go test",
    FILES,
    count_tests,
    install=use_go,
    rows=[
        Row("go test ./...", like="go test -v ./..."),
        Row("go test -failfast=true -json -shuffle on ./...", like="go test -v ./...", seed=42),
        Row("go test ./... -short -v -run 'Long|Parent/passes' -count 2"),
        Row("go test -C calc -v -bench . -benchtime 1x -run Long"),
        Row("go -C calc test -v"),
    ],
)

GO_VET = Table(
    "go vet",
    FILES,
    lambda output: Counter(findings=len(re.findall(r"(?m)^\S+\.go:\d+:\d+: ", output))),
    install=use_go,
    rows=[Row("go vet ./..."), Row("go vet -C calc -assign=false .")],
)

TABLES = [GO_TEST, GO_VET]
