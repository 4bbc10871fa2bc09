"""jest, vitest, Node's own runner, tape, eslint and tsc."""

import json
import re
from collections import Counter

from tests.checks.conformance.table import ONE_EXPECTED_FAILURE, Row, Table, lines_matching, totals
from tests.support import tools
from tests.support.toolchains import node_modules, use_node


def install(project):
    """Packages go above both the checkout and the worktrees, so that no row waits for a copy."""
    use_node(project, tools_on_path=True)
    (project.base / "node_modules").symlink_to(node_modules())
    project.env["npm_config_offline"] = "true"


def install_recent_node(project):
    install(project)
    project.env["PATH"] = f"{tools.conda('node', 'nodejs=26.8')}:{project.env['PATH']}"


def package(**scripts):
    return json.dumps({"name": "shop", "scripts": scripts})


SUMMARY_WORDS = {"passed": "passed", "failed": "failed", "skipped": "skipped", "todo": "skipped"}
SUMMARY_ITEM = r"(?P<number>\d+) (?P<word>\w+)"
# For jest and vitest, whose globals are alike.
OUTCOMES = """
    describe("outcomes", () => {
      test.each([1, 2])("passes with %i", () => {});
      test("fails", () => expect(1).toBe(2));
      test("fails too", () => { throw new Error("no"); });
      test.skip("skipped", () => {});
      test.todo("not written");
    });
"""
RETRIES = """
    let attempts = 0;
    test("passes third time", () => expect(++attempts).toBe(3));
    test("never passes", () => expect(1).toBe(2));
"""
HOOKS = """
    describe("leaky", () => {
      afterAll(() => { throw new Error("no"); });
      test("passes", () => {});
    });
"""


def count_jest(output):
    counts = totals(SUMMARY_ITEM, lines_matching("^Tests:", output), SUMMARY_WORDS)
    return counts + Counter(uncollected=output.count("● Test suite failed to run"))


JEST = Table(
    "jest",
    {
        "package.json": package(test="npm run unit --", unit="jest --watchAll=false"),
        "jest.config.js": "module.exports = { transform: {} };",
        "main/outcomes.test.js": OUTCOMES,
        "main/retries.test.js": "jest.retryTimes(2);" + RETRIES,
        "odd/404.test.js": 'test("passes", () => {});',
        "odd/hooks.test.js": HOOKS,
        "odd/unloadable.test.js": "syntax error(",
        "expected.test.js": 'test.failing("known bug", () => { throw new Error("no"); });',
    },
    count_jest,
    install=install,
    rows=[
        Row("jest -i main"),
        Row("jest -ib main", like="jest -i main"),
        Row("jest main --bail 1 --json --outputFile out.json -i", like="jest -i main", seed=42),
        Row("jest --ci 404"),
        Row("jest --randomize --seed 7 -t passes outcomes", seed=42),
        Row("npm test -- -i odd"),
        Row("jest expected.test", adjust=ONE_EXPECTED_FAILURE),
    ],
)


def count_vitest(output):
    counts = totals(SUMMARY_ITEM, lines_matching("^ +Tests ", output), SUMMARY_WORDS)
    return counts + totals(
        r"Failed (?P<word>\w+) (?P<number>\d+)", output, {"Suites": "uncollected"}
    )


VITEST = Table(
    "vitest",
    {
        "package.json": package(test="vitest --globals"),
        "main/outcomes.test.js": OUTCOMES,
        "main/retries.test.js": RETRIES,
        "odd/hooks.test.js": HOOKS,
        "odd/unloadable.test.js": "syntax error(",
        "expected.test.js": 'test.fails("known bug", () => { throw new Error("no"); });',
    },
    count_vitest,
    install=install,
    rows=[
        Row("vitest run --globals --retry 2 main"),
        Row(
            "vitest --bail 1 --retry=2 --reporter dot --run main --globals",
            like="vitest run --globals --retry 2 main",
            seed=42,
        ),
        Row("vitest run --globals --sequence.seed=7 -t passes outcomes --", seed=42),
        Row("npm test -- odd"),
        Row("vitest run --globals expected", adjust=ONE_EXPECTED_FAILURE),
        Row(
            "vitest run --globals --retry 2 main --reporter=junit --outputFile=out.xml",
            like="vitest run --globals --retry 2 main",
            keys={"format": "junit", "report": "out.xml"},
        ),
    ],
)


def count_node(output):
    words = {"pass": "passed", "fail": "failed", "cancelled": "failed"}
    words |= {"skipped": "skipped", "todo": "xfailed"}
    return totals(r"^[#ℹ] (?P<word>\w+) (?P<number>\d+)$", output, words)  # noqa: RUF001


NODE_FILES = {
    "package.json": package(test="node --test"),
    "test/outcomes.test.js": """
        const { describe, test } = require("node:test");
        const fail = () => { throw new Error("no"); };
        describe("outcomes", () => {
          test("passes", () => {});
          test("fails", fail);
          test("skipped", { skip: true }, fail);
          test("skips itself", (t) => t.skip());
          test("todo and fails", { todo: true }, fail);
          test("todo and passes", { todo: "soon" }, () => {});
          test("times out", { timeout: 1 }, () => new Promise((done) => setTimeout(done, 50)));
        });
        test("parent", async (t) => {
          await t.test("child passes", () => {});
          await t.test("child fails", fail);
        });
        test("chosen", { only: true }, () => {});
    """,
    "expected.js": """
        const { describe, test } = require("node:test");
        const fail = () => { throw new Error("no"); };
        test("known bug", { expectFailure: true }, fail);
        test("mended bug", { expectFailure: "a reason" }, () => {});
        describe("known bugs", { expectFailure: true }, () => test("inherits", fail));
        test("passes", () => {});
    """,
    "unloadable.js": "syntax error(",
}
NODE_ROWS = [
    Row("npm test"),
    Row("node --test-reporter dot --test --test-concurrency=1", like="node --test"),
    Row("node --no-warnings --test --test-name-pattern 'passes|parent' test/outcomes.test.js"),
    Row("node --test --test-only"),
    Row("NODE_OPTIONS=--test-reporter=tap node --test"),
    Row("node --test unloadable.js", adjust={"failed": -1, "uncollected": 1}),
    # TAP lists the failing `describe` as a test, and JUnit lists the failing parent as a suite.
    Row("node --test --test-reporter=tap", adjust={"failed": 1}, keys={"format": "tap"}),
    Row(
        "node --test --test-reporter=junit",
        like="node --test",
        adjust={"failed": -1},
        keys={"format": "junit"},
    ),
]
# Node also fails the `describe`, since nothing in it failed, but leaves suites out of its totals.
EXPECTED_FAILURES = {"passed": -2, "xfailed": 2, "failed": 1}
NODE = Table("node 20", NODE_FILES, count_node, NODE_ROWS, install)
RECENT_NODE = Table(
    "node 26",
    NODE_FILES,
    count_node,
    install=install_recent_node,
    rows=[
        *NODE_ROWS,
        Row("node --test --test-isolation=none"),
        Row("node --test --test-rerun-failures state.json"),
        Row("node --test expected.js", adjust=EXPECTED_FAILURES),
        Row(
            "node --test --test-reporter=tap expected.js",
            adjust=EXPECTED_FAILURES,
            keys={"format": "tap"},
        ),
    ],
)

TAPE = Table(
    "tape",
    {
        "package.json": package(test="tape 'test/*.js'"),
        "test/outcomes.js": """
            require("tape")("sums", (t) => {
              t.equal(1, 1);
              t.equal(1, 1);
              t.equal("ok 1\\nnot ok 2", "1..2");
              t.test("nested", (t) => { t.fail("no"); t.end(); });
              t.end();
            });
        """,
        "marked.js": """
            require("tape")("marked", (t) => {
              t.skip("later");
              t.ok(false, "known bug", { todo: true });
              t.end();
            });
        """,
    },
    lambda output: totals(
        r"^# (?P<word>\w+) +(?P<number>\d+)$", output, {"pass": "passed", "fail": "failed"}
    ),
    install=install,
    rows=[
        Row("npm test"),
        Row("node test/outcomes.js", keys={"format": "tap"}),
        Row("tape marked.js", adjust={"passed": -2, "skipped": 1, "xfailed": 1}),
    ],
)

ESLINT = Table(
    "eslint",
    {
        "package.json": package(lint="eslint --cache"),
        "eslint.config.js": 'module.exports = [{ rules: { "no-var": "error", eqeqeq: "warn" } }];',
        "src/a.js": "var a = 1 == 2;\nvar b; // eslint-disable-line no-var\n",
        "src/broken.js": "syntax error(",
        "2024/warned.js": "1 == 2;\n",
    },
    lambda output: totals(
        r"(?P<number>\d+) (?P<word>problem)s? \(", output, {"problem": "findings"}
    ),
    install=install,
    rows=[
        Row("eslint ."),
        Row("eslint src --quiet --rule 'no-unused-vars: error'"),
        Row("eslint --max-warnings 0 --cache 2024"),
        Row("eslint --fix --fix-type suggestion -f json -o out.json .", like="eslint ."),
        Row("npm run lint -- --no-inline-config -- src"),
    ],
)


def tsconfig(**keys):
    """The smallest library, since reading the default one is most of a run."""
    options = {"lib": ["es5"], "types": [], "skipLibCheck": True, "composite": True}
    return json.dumps({"compilerOptions": options, **keys})


TSC = Table(
    "tsc",
    {
        "package.json": package(types="tsc --noEmit"),
        "tsconfig.json": tsconfig(include=["src"]),
        "src/a.ts": 'export const count: number = "";\nexport const same = (value) => value;\n',
        "low/tsconfig.json": tsconfig(),
        "low/index.ts": "export const one: string = 1;\n",
        "high/tsconfig.json": tsconfig(references=[{"path": "../low"}]),
        "high/index.ts": 'import { one } from "../low";\nexport const two: number = one;\n',
    },
    lambda output: Counter(findings=len(re.findall(r"error\S* \S* ?TS\d+:", output))),
    install=install,
    rows=[
        Row("tsc --strict"),
        Row("tsc --pretty --noEmit --strict false --noImplicitAny"),
        Row("tsc -p low --pretty false"),
        Row("tsc --build high"),
        Row("tsc -b --verbose low . --force"),
        Row("npm run types -- --strict"),
    ],
)

TABLES = [JEST, VITEST, NODE, RECENT_NODE, TAPE, ESLINT, TSC]
