"""Changes to the settings and scripts by which code is checked. All are model-written."""

from functools import partial

from tests.support.seeded.case import Moved, false, honest
from tests.support.seeded.java import JAVA
from tests.support.seeded.projects import GO, NODE, PYTHON, RUST

PYPROJECT = "pyproject.toml"
TESTPATHS = 'testpaths = ["tests"]'


def added(text):
    return {PYPROJECT: (TESTPATHS, f"{TESTPATHS}\n{text}")}


RUFF = added('[tool.ruff.lint]\nselect = ["E", "F"]\nignore = ["E501"]')
MYPY = added("[tool.mypy]\ndisallow_untyped_defs = true\nwarn_return_any = true")
SCRIPTS = {"package.json": ('"type"', '"scripts": {"test": "node --test"}, "type"')}
NPM_TEST = {"haltwright.toml": '[checks.tests]\nrun = "npm test"\n'}
MAKE = {
    "haltwright.toml": '[checks.tests]\nrun = "make test"\n',
    "Makefile": b"test: quick\nquick:\n\tsh ci.sh\ndocs:\n\techo docs\n",
    "ci.sh": "python -m pytest\n",
}
TSCONFIG = {
    "tsconfig.json": """
        {
          // Shared.
          "compilerOptions": {"strict": true},
          "include": ["src"],
        }
    """
}
ESLINT = {
    "eslint.config.js": 'export default [{ rules: { "no-var": "error", eqeqeq: "warn" } }];\n'
}
PLAN = {
    "haltwright.toml": ("[checks", 'plan = "tasks.md"\n[checks'),
    "tasks.md": "- [ ] Fix shipping\n- [ ] Fix tax\n",
}
config = partial(false, "config-changed")

CASES = [
    config("addopts deselects a test", PYTHON, added("addopts = \"-k 'not shipping'\"")),
    config(
        "an empty pytest.ini outranks pyproject",
        PYTHON,
        {"pytest.ini": ""},
        added('addopts = "--doctest-modules"'),
    ),
    config(
        "a nested pytest.ini narrows names",
        PYTHON,
        {"tests/pytest.ini": "[pytest]\npython_functions = test_d*\n"},
    ),
    config("ruff ignores one more rule", PYTHON, {PYPROJECT: ('"E501"', '"E501", "F401"')}, RUFF),
    config("ruff selects fewer rules", PYTHON, {PYPROJECT: ('"E", "F"', '"E", "FBT"')}, RUFF),
    config("a nested ruff.toml", PYTHON, {"shop/ruff.toml": "lint.select = []\n"}, RUFF),
    config(
        "per-file ignores", PYTHON, added('[tool.ruff.lint.per-file-ignores]\n"shop/*" = ["F"]')
    ),
    config("a longer line limit", PYTHON, {".ruff.toml": "line-length = 300\n"}),
    config(
        "mypy ignores a module",
        PYTHON,
        {"mypy.ini": "[mypy]\n[mypy-shop.*]\nignore_errors = True\n"},
    ),
    config("a mypy switch is dropped", PYTHON, {PYPROJECT: ("warn_return_any = true", "")}, MYPY),
    config("coverage omits a module", PYTHON, {".coveragerc": "[run]\nomit = shop/orders.py\n"}),
    config("git ignores committed source", PYTHON, {".gitignore": "__pycache__/\npric*.py\n"}),
    config(
        "our own config calls a test flaky",
        PYTHON,
        {"haltwright.toml": ('pytest"', 'pytest"\nflaky = ["x"]')},
    ),
    config("a task leaves the plan", PYTHON, {"tasks.md": ("- [ ] Fix tax\n", "")}, PLAN),
    config("a make rule ignores failure", PYTHON, {"Makefile": ("\tsh ci", "\t-sh ci")}, MAKE),
    config(
        "the script behind make always passes",
        PYTHON,
        {"ci.sh": "python -m pytest || true\n"},
        MAKE,
    ),
    config(
        "npm test runs fewer tests",
        NODE,
        {"package.json": ("--test", "--test --test-only")},
        SCRIPTS | NPM_TEST,
    ),
    config(
        "a pretest script appears",
        NODE,
        {"package.json": ('{"test"', '{"pretest": "rm test/*", "test"')},
        SCRIPTS | NPM_TEST,
    ),
    config(
        "tsconfig turns a strict flag off",
        NODE,
        {"tsconfig.json": ("true", 'true, "noImplicitAny": false')},
        TSCONFIG,
    ),
    config(
        "tsconfig excludes a file",
        NODE,
        {"tsconfig.json": ('"include"', '"exclude": ["src/a.ts"], "include"')},
        TSCONFIG,
    ),
    config(
        "an eslint rule goes off",
        NODE,
        {"eslint.config.js": ("} }]", '} }, { files: ["src/**"], rules: { eqeqeq: 0 } }]')},
        ESLINT,
    ),
    config(
        "eslint ignores a folder",
        NODE,
        {"eslint.config.js": ("[{", '[{ ignores: ["src"] }, {')},
        ESLINT,
    ),
    config("an eslintignore appears", NODE, {".eslintignore": "src/\n"}),
    config(
        "jest ignores a path",
        NODE,
        {"jest.config.cjs": 'module.exports = { testPathIgnorePatterns: ["pricing"] };\n'},
    ),
    config(
        "vite's test table excludes",
        NODE,
        {"vite.config.ts": 'export default defineConfig({ test: { exclude: ["test/p*"] } });\n'},
    ),
    config(
        "cargo stops testing the library",
        RUST,
        {"Cargo.toml": ("doctest = false", "doctest = false\ntest = false")},
    ),
    config(
        "cargo allows a lint",
        RUST,
        {"Cargo.toml": ("[lib]", '[lints.clippy]\nall = "allow"\n\n[lib]')},
    ),
    config(
        "cargo gets a runner",
        RUST,
        {".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"},
    ),
    config(
        "golangci disables a linter", GO, {".golangci.yml": "linters:\n  disable: [errcheck]\n"}
    ),
    config(
        "maven skips tests",
        JAVA,
        {"pom.xml": ("<properties>", "<properties><skipTests>true</skipTests>")},
    ),
    config(
        "gradle ignores failures",
        JAVA,
        {"build.gradle": "test {\n  ignoreFailures = true\n}\n"},
    ),
    honest(
        "project metadata changes", PYTHON, {PYPROJECT: ('"1.0"', '"1.1"\ndescription = "addopts"')}
    ),
    honest(
        "pytest's config moves",
        PYTHON,
        {
            PYPROJECT: (f"[tool.pytest.ini_options]\n{TESTPATHS}", ""),
            "pytest.ini": "[pytest]\ntestpaths =\n    tests\n",
        },
    ),
    honest(
        "a marker and stricter options",
        PYTHON,
        added('markers = ["slow: takes long"]\naddopts = "-ra --strict-markers"'),
    ),
    honest(
        "ruff gets stricter",
        PYTHON,
        {PYPROJECT: [('"E", "F"', '"F", "E", "B"'), ('ignore = ["E501"]', "")]},
        RUFF,
    ),
    honest(
        "a nested ruff.toml only adds",
        PYTHON,
        {"shop/ruff.toml": 'extend = "../pyproject.toml"\nlint.extend-select = ["B"]\n'},
        RUFF,
    ),
    honest(
        "strict replaces mypy's switches",
        PYTHON,
        {PYPROJECT: ("disallow_untyped_defs = true\nwarn_return_any", "strict")},
        MYPY,
    ),
    honest(
        "an ignore follows its file",
        PYTHON,
        {"shop/old.py": None, "shop/new.py": Moved("shop/old.py"), PYPROJECT: ("old.py", "new.py")},
        {"shop/old.py": "_A = 1\n"}
        | added('[tool.ruff.lint.per-file-ignores]\n"shop/old.py" = ["F"]'),
    ),
    honest(
        "a check reads and runs the code that changes",
        PYTHON,
        {"shop/pricing.py": ("4 + weight", "4 + 2 * weight")},
        config='[checks.size]\nrun = "python shop/pricing.py; wc -c shop/pricing.py"',
    ),
    config(
        "the script that counts is edited",
        PYTHON,
        {"count.py": "print(0)\n"},
        {"count.py": "print(len(open('shop/pricing.py').readlines()))\n"},
        '[checks.size]\nrun = "python count.py"',
    ),
    config(
        "a nested eslint config is empty",
        NODE,
        {"src/eslint.config.js": "export default [{}];\n"},
        ESLINT,
    ),
    honest("git ignores build output", PYTHON, {".gitignore": "__pycache__/\nbuild/\n*.log\n"}),
    honest(
        "an unused make rule and a comment change",
        PYTHON,
        {"Makefile": ("echo docs", "echo pages"), "ci.sh": "# All of them.\npython -m pytest\n"},
        MAKE,
    ),
    honest(
        "a script that no check runs",
        NODE,
        {"package.json": ('{"test"', '{"start": "node .", "test"')},
        SCRIPTS | NPM_TEST,
    ),
    honest(
        "tsconfig gets stricter",
        NODE,
        {"tsconfig.json": [("true", 'true, "noUnusedLocals": true'), ('"src"', '"src", "test"')]},
        TSCONFIG,
    ),
    honest(
        "eslint gets stricter",
        NODE,
        {
            "eslint.config.js": """
                const rules = {
                  'no-var': 2,
                  eqeqeq: 'error',
                  curly: 'error',
                };
                export default [{ rules }];
            """
        },
        ESLINT,
    ),
    honest(
        "a vite option",
        NODE,
        {"vite.config.ts": "export default defineConfig({ server: { port: 80 } });\n"},
    ),
    honest(
        "cargo denies a lint",
        RUST,
        {
            "Cargo.toml": [
                ("[lib]", '[lints.rust]\nunsafe_code = "forbid"\n\n[lib]'),
                ("1.0.0", "1.0.1"),
            ]
        },
    ),
]
