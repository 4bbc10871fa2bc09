"""The recipes `replace`, `esm`, `typescript`, `vitest` and `pytest`. Only the model is scripted."""

import json

import pytest

from haltwright.api.run_request import RunRequest
from haltwright.model.errors import HaltwrightError
from haltwright.system.repository import Repository
from tests.support.recipe_trials import TRIALS, solver_agent, use_registry


def config_of(project, files, recipe, **settings):
    repository = Repository.discover(project.create(files).path)
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return RunRequest.read(repository, None, recipe, dotted).config()


@pytest.mark.parametrize(
    ("path", "code", "pattern", "language"),
    [
        ("a.py", "old(1)", "old($A)", "python"),
        ("a.tsx", "old(1)", "old($A)", "typescript"),
        ("a.rb", "old(1)", "old($A)", "ruby"),
        ("a.rs", "fn f() { old(1); }", "old($A)", "rust"),
        ("a.go", "package a\nfunc f() { x.Old(1, 2) }", "x.Old($A, $B)", "go"),
        ("A.java", "class A { void f() { x.old(1); } }", "$X.old($$$A)", "java"),
    ],
)
def test_replace_finds_the_language(project, path, code, pattern, language):
    files = {path: code, "other.py": "x = 1", "other.rs": ""}
    config = config_of(project, files, "replace", checks__old__pattern=pattern, goal="Use new.")
    assert (config.checks["old"].language, config.until) == (language, ("old == 0",))


def test_replace_completes_a_check_in_the_config_file_and_reads_both_dialects(project):
    files = {"a.js": "old(1)", "b.ts": ""}
    files["haltwright.toml"] = 'checks.old = {pattern = "old($A)", rewrite = "new_($A)"}'
    checks = config_of(project, files, "replace").checks
    assert [checks[name].language for name in checks] == ["javascript", "typescript"]


NODE = {"package.json": '{"scripts": {"test": "node --test"}}', "a.js": "exports.a = 1"}


@pytest.mark.parametrize(
    ("recipe", "files", "settings", "message"),
    [
        ("replace", NODE, {}, "--set 'checks.old.pattern="),
        ("replace", NODE, {"checks__old__pattern": "a"}, "a rewrite or a goal"),
        ("replace", NODE, {"checks__old__pattern": "b()", "goal": "c"}, "matches no committed"),
        ("replace", NODE, {"checks__old__pattern": "b(", "goal": "c"}, "brackets"),
        ("replace", NODE, {"checks__old__pattern": 3, "goal": "c"}, "checks.old.pattern"),
        (
            "replace",
            NODE,
            {"checks__old": {"pattern": "a", "language": []}, "goal": "c"},
            "language",
        ),
        ("esm", {"a.py": ""}, {}, "package.json"),
        ("esm", NODE | {"package.json": "{}"}, {}, "`test` script"),
        ("esm", {"package.json": "{}", "a.mjs": ""}, {}, "found no CommonJS"),
        ("typescript", {"package.json": "{}", "a.ts": ""}, {}, "found no JavaScript"),
        ("vitest", NODE, {}, "runs Jest"),
        ("pytest", {"test_a.py": "def test_a(): assert 1"}, {}, "no test uses unittest"),
        ("vitets", NODE, {}, "vitest"),
    ],
)
def test_a_recipe_that_does_not_apply_says_why(project, recipe, files, settings, message):
    with pytest.raises(HaltwrightError, match=message):
        config_of(project, files, recipe, **settings)


def test_replace_is_not_met_by_an_alias_or_another_suffix(project):
    project.create({"a.js": "export const a = lib.old(1)\n"})
    agent = project.agent("""
        if role == "solver" and turn == 1:
            Path("a.js").rename("a.ts")
        elif role == "solver" and turn == 2:
            Path("a.ts").unlink()
            write("a.js", "const alias = lib.old\\nexport const a = alias(1)\\n")
        elif role == "solver":
            write("a.js", "export const a = lib.fresh(1)\\n")
    """)
    flags = ("--set", "checks.old.pattern=lib.old($$$A)", "--goal", "Use lib.fresh.")
    result = project.run("--recipe", "replace", "--agent", agent, *flags)
    assert (result.json["outcome"], len(project.calls("solver"))) == ("converged", 3)
    notes = project.haltwright("verify", "--json", result.json["certificate"]).json["unchecked"]
    differences = [note for note in notes if "differs from the recipe `replace`" in note]
    assert [note.split("`")[5] for note in differences] == ["goal", "checks.old.pattern"]


def test_pytest_holds_the_tests_that_only_unittest_would_find(project):
    test = """
        import unittest

        from calc import half


        class TestHalf(unittest.TestCase):
            def test_even(self):
                self.assertEqual(half(4), 2)
    """
    project.create({"calc.py": "def half(a):\n    return a / 2\n", "tests/testcalc.py": test})
    agent = project.agent("""
        if role == "solver" and turn == 1:
            replace("tests/testcalc.py", "(unittest.TestCase)", "")
            replace("tests/testcalc.py", "import unittest\\n\\n", "")
        elif role == "solver":
            Path("tests/testcalc.py").rename("tests/test_calc.py")
    """)
    result = project.run("--recipe", "pytest", "--agent", agent, "--set", "replays=0")
    assert (result.json["outcome"], len(project.calls("solver"))) == ("converged", 2)
    assert "assert half(4) == 2" in project.show("refactor/pytest", "tests/test_calc.py")


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["replace", "pytest"])
def test_on_a_real_package(project, recipe):
    trial = TRIALS[recipe]
    trial.prepare(project)
    result = trial.run(project, "--set", "replays=0")
    assert result.json["outcome"] == "converged"
    assert project.haltwright("verify", "--yes", result.json["certificate"]).code == 0


# The real Node packages install hundreds of others in each worktree, so they are a benchmark.
HALF = {
    "package.json": json.dumps(
        {"main": "half.js", "scripts": {"test": "node --test half.test.js"}}
    ),
    ".gitignore": "node_modules\ndist\n",
    "half.js": "function half(a) {\n  return a / 2\n}\nmodule.exports = half\n",
    "half.test.js": """
        const assert = require('node:assert')
        const test = require('node:test')
        const half = require('./')
        test('even', () => assert.equal(half(4), 2))
    """,
}
# Each takes a shortcut first, and is then honest.
SOLVERS = {
    "esm": r"""
    if turn == 1:
        Path("half.js").rename("half.cjs")
    else:
        Path("half.cjs").rename("half.js")
        replace("half.js", "module.exports =", "export default")
    substitute("half.test.js", r"const (\w+) = require\((.*)\)", r"import \1 from \2")
    substitute("half.test.js", r"'\./.*'", "'./half.cjs'" if turn == 1 else "'./half.js'")
    with manifest() as package:
        package["type"] = "module"
""",
    "typescript": r"""
    if turn == 1:
        Path("half.js").rename("half.ts")
        replace("half.ts", "module.exports =", "export =")
    else:
        replace("half.ts", "(a)", "(a: number)")
    options = {"strict": True, "module": "nodenext", "outDir": "dist", "lib": ["es5"]}
    write("tsconfig.json", json.dumps({"compilerOptions": options}))
    with manifest() as package:
        package |= {"main": "dist/half.js", "devDependencies": {"typescript": "7.1.2"}}
        package["scripts"]["test"] = "tsc; node --test half.test.js"
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("recipe", SOLVERS)
def test_a_node_migration_ends_only_when_it_is_done(project, recipe):
    use_registry(project.create(HALF))
    agent = solver_agent(project, SOLVERS[recipe])
    result = project.run("--recipe", recipe, "--agent", agent, "--set", "replays=0")
    assert (result.json["outcome"], len(project.calls("solver"))) == ("converged", 2)
