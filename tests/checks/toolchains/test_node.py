"""JavaScript and TypeScript, each through its real tools."""

import json
import subprocess

import pytest

from tests.support.toolchains import install_node_modules, measured, use_node

pytestmark = pytest.mark.slow

CALC = "exports.add = (a, b) => a + b;\n"
SUITE = """\
describe("calc", () => {
  test("adds", () => assert.equal(add(1, 2), 3));
  test("overflows", () => assert.equal(add(1, 1), 0));
  test.skip("later", () => {});
});
"""
REQUIRES = 'const assert = require("assert"), { add } = require("../calc.js");\n'
HEADS = {
    "jest --bail": REQUIRES,
    "vitest --globals": 'import assert from "assert"; import { add } from "../calc.js";\n',
    "node --test --test-reporter dot": 'const { describe, test } = require("node:test"); '
    + REQUIRES,
}


def package(scripts, **keys):
    return json.dumps({"name": "calc", "version": "1.0.0", "scripts": scripts, **keys})


def create(project, files):
    project.create({".gitignore": "node_modules\ndist\n", "calc.js": CALC} | files)
    install_node_modules(project)


@pytest.mark.parametrize("runner", HEADS)
def test_each_runner_behind_npm_test_names_its_tests(project, runner):
    create(
        project,
        {
            "package.json": package({"test": "npm run unit", "unit": runner}),
            "test/broken.test.js": "syntax error(",
            "test/calc.test.js": HEADS[runner] + SUITE,
        },
    )
    found = measured(project, "npm test", seed=42)
    assert [(case.id, case.outcome, case.line) for case in found.cases] == [
        ("test/broken.test.js", "uncollected", 0),
        ("test/calc.test.js::calc > adds", "passed", 3),
        ("test/calc.test.js::calc > later", "skipped", 5),
        ("test/calc.test.js::calc > overflows", "failed", 4),
    ]
    assert (found.exit_code, found.shuffled) == (1, not runner.startswith("node"))


def test_runs_that_exit_0_without_their_tests(project):
    exits = 'test("exits", () => process.exit(0));\n'
    create(
        project,
        {
            "package.json": package({}),
            "test/exit.test.js": exits,
            "test/fails.test.js": 'test.fails("fails", () => { throw 1; });\n',
            "test/node.test.js": 'const { test } = require("node:test");\n' + exits,
        },
    )
    assert "before it had reported" in measured(project, "npx jest exit.test").reason
    assert "skipped every test" in measured(project, "npx jest exit.test -t nothing").reason
    (case,) = measured(project, "npx vitest run --globals fails").cases
    assert case.outcome == "xfailed"
    (case,) = measured(project, "node --test test/node.test.js").cases
    assert case.id == "test/node.test.js"


def test_tape_keeps_repeated_names_and_must_reach_its_plan(project):
    suite = 'require("tape")("sums", (t) => { t.equal(1, 1); t.equal(1, 2); t.end(); });\n'
    create(
        project,
        {"package.json": package({"test": "tape 'test/*.js'", "ci": "npm t"}), "test/a.js": suite},
    )
    found = measured(project, "npm test")
    assert [case.outcome for case in found.cases] == ["passed", "failed"]
    assert {case.id for case in found.cases} == {"sums > should be strictly equal"}
    assert measured(project, "npm run ci").cases == found.cases
    assert measured(project, "node test/a.js", format="tap").cases == found.cases
    project.commit({"test/a.js": suite.replace("t.end()", "throw 1")})
    assert "ended before" in measured(project, "npm test").reason


def test_eslint_fixes_land_by_rule_and_a_harmful_one_is_set_aside(project):
    rules = {"no-var": "error", "no-extra-boolean-cast": "error"}
    create(
        project,
        {
            "package.json": package({"lint": "eslint src", "test": "node --test"}),
            "eslint.config.js": f"module.exports = [{{ rules: {json.dumps(rules)} }}];\n",
            "src/a.js": "exports.f = (x) => { var y = !!x ? 1 : 0; return y; };\n",
            "src/b.js": "exports.g = () => { var z = 1; return z; };\n",
            "test/b.test.js": """
                require("node:test")("source", () => {
                  require("assert").match(String(require("../src/b.js").g), /var/);
                });
            """,
            "haltwright.toml": """
                until = ["lint == 0"]
                replays = 0
                checks.tests.run = "node --test"
                checks.lint = { run = "npm run lint", fix = "npx eslint --fix src" }
            """,
        },
    )
    result = project.run()
    assert (result.json["before"]["lint"], result.json["after"]["lint"]) == (3, 1)
    subjects = project.subjects("refactor/campaign")
    assert [each.split(":")[0] for each in subjects] == ["Fix no-extra-boolean-cast", "Fix no-var"]
    assert "var y = x ?" in project.show("refactor/campaign~", "src/a.js")


def workspace_package(name, source, test, dependencies):
    options = {
        "outDir": "dist",
        "declaration": True,
        "lib": ["es5"],
        "types": [],
        "skipLibCheck": True,
    }
    scripts = {"build": "tsc", "test": "node --test"}
    return {
        f"packages/{name}/package.json": package(
            scripts, name=name, main="dist/index.js", dependencies=dependencies
        ),
        f"packages/{name}/tsconfig.json": json.dumps(
            {"compilerOptions": options, "include": ["src"]}
        ),
        f"packages/{name}/src/index.ts": source,
        f"packages/{name}/index.test.js": f"""
            const it = require("./dist/index.js");
            require("node:test")("{name}", () => require("assert").ok({test}));
        """,
    }


LOW, HIGH = "packages/low/src/index.ts", "packages/high/src/index.ts"


@pytest.fixture
def workspace(project):
    low = workspace_package("low", "export const one = 1;\n", "it.one === 1", {})
    source = 'import { one } from "low";\nexport const two = one + 1;\n'
    high = workspace_package("high", source, "it.two === 2", {"low": "workspace:*"})
    root = {"package.json": package({}), "pnpm-workspace.yaml": "packages: ['packages/*']\n"}
    project.create({".gitignore": "node_modules\ndist\n"} | root | low | high)
    use_node(project, tools_on_path=True)
    subprocess.run(
        "pnpm install && pnpm -r build", shell=True, cwd=project.path, env=project.env, check=True
    )
    project.commit()
    return project


def test_a_pnpm_workspace_runs_the_worktrees_packages_and_all_of_them(workspace):
    workspace.commit({LOW: "export const one = 5;\n"})
    found = measured(workspace, "pnpm -r build && pnpm -r test")
    assert [(case.id, case.outcome) for case in found.cases] == [
        ("packages/high/index.test.js::high", "failed"),
        ("packages/low/index.test.js::low", "failed"),
    ]

    mistyped = "export const one: string = 1;\n"
    workspace.commit({LOW: mistyped, HIGH: mistyped})
    found = measured(workspace, "pnpm -r build")
    assert [(each.rule, each.path) for each in found.findings] == [
        ("TS2322", HIGH),
        ("TS2322", LOW),
    ]
    assert (
        "failed before node had run" in measured(workspace, "pnpm -r build && pnpm -r test").reason
    )

    workspace.commit({LOW: mistyped + "function (\n"})
    assert "checked no types" in measured(workspace, "pnpm --filter low build").reason


def test_what_setup_builds_is_built_again_when_its_source_changes(workspace):
    config = (
        'setup = "pnpm install --offline && pnpm -r build"\nchecks.tests.run = "pnpm -r test"\n'
    )
    workspace.commit({"haltwright.toml": config})
    result = workspace.check({LOW: "export const one = 5;\n"})
    assert (result.code, result.json["after"]) == (1, {"tests": 2})
