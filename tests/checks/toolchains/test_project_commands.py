"""Which options a detected check takes from tox, nox, make, package scripts and CI."""

import json
import os
from textwrap import dedent

import pytest

from haltwright.api.recipes import recipe
from haltwright.checks.project_commands import project_commands
from haltwright.checks.toolchains import named_tools, toolchains
from haltwright.system.repository import Repository
from tests.support.project import BIN
from tests.support.toolchains import measured

PYTHON = {
    "setup.py": "",
    "shop/__init__.py": "",
    "shop/cart.py": "",
    "tests/test_cart.py": "",
    "tests/slow/test_load.py": "",
    "scripts/release.py": "",
    "README.rst": "",
}
PYTEST = "python -m pytest"
DOCTESTS = f"{PYTEST} --doctest-modules shop tests"
WORKFLOW = ".github/workflows/ci.yml"


@pytest.fixture
def detected(project, monkeypatch):
    """Commits files, and gives the tools that are detected in them, by their checks' names."""
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def detect(files, directory=""):
        project.create(files)
        repository = Repository.discover(project.path).for_directory(directory)
        return dict(
            named_tools(toolchains(repository, repository.tree(repository.require("HEAD"))))
        )

    return detect


def make(*lines):
    return {"Makefile": "all:\n" + "".join(f"\t{line}\n" for line in lines)}


def workflow(*steps, **job):
    return {WORKFLOW: json.dumps({"jobs": {"test": {"steps": steps, **job}}})}


SOURCES = {
    "tox.ini": """
        [base]
        flags = --doctest-modules
        [testenv]
        changedir = {envtmpdir}
        setenv = PACKAGE = shop
        commands =
            - pytest --doctest-modules {toxinidir}/scripts
            py{38,39}-!cov: {envpython} -m pytest {[base]flags} \\
                cov: --cov {env:PACKAGE} \\
                {envsitepackagesdir}/{env:PACKAGE} {posargs:{toxinidir}/tests}
    """,
    "setup.cfg": "[tox:tox]\n[testenv:unit]\ncommands = py.test --doctest-modules --pyargs shop []",
    "tox.toml": """
        [env_run_base]
        commands = [["pytest", "--doctest-modules", {replace = "posargs", default = ["shop"]}]]
    """,
    "pyproject.toml": """
        [tool.hatch.envs.default.scripts]
        test = ["coverage run -m pytest --doctest-modules {args:shop}"]
    """,
    "noxfile.py": """
        raise SystemExit("never run")
        PATHS = ["shop"]
        def tests(session):
            session.install("pytest", "--doctest-modules")
            flags = [f"--junitxml={session.name}.xml"]
            flags.append("--doctest-modules")
            session.run("pytest", *flags, *(session.posargs or PATHS))
    """,
    "Makefile": """
        PACKAGE ?= shop  # the product
        FLAGS := -x
        FLAGS += --doctest-modules
        test: install
        ifdef CI
        \t@(cd docs && make) && $(PYTHON) -m pytest $(FLAGS) \\
        \t\t${PACKAGE}
        endif
    """,
    "package.json": '{"scripts": {"py": "poetry run pytest --doctest-modules shop"}}',
    WORKFLOW: """
        env: {PACKAGE: shop}
        jobs:
          test:
            defaults: {run: {working-directory: tests}}
            steps:
              - run: |
                  uv run --with pytest pytest --splits ${{ matrix.n }} \\
                    --doctest-modules ../${{ env.PACKAGE }} | tee log
    """,
    ".gitlab-ci.yml": """
        variables: {PACKAGE: shop}
        test:
          script:
            - !reference [.setup, script]
            - cd $CI_PROJECT_DIR/$PACKAGE
            - pytest --doctest-modules
    """,
    ".travis.yml": "script: pytest --doctest-modules shop\n",
    ".circleci/config.yml": """
        jobs:
          test:
            working_directory: ~/repo
            steps:
              - run: {name: tests, command: pytest --doctest-modules shop}
    """,
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_kind_of_file_as_windows_saves_it(detected, path):
    text = dedent(SOURCES[path]).lstrip("\n")
    tests = detected(PYTHON | {path: text.replace("\n", "\r\n").encode("utf-8-sig")})["tests"]
    assert (tests.run, tests.source) == (DOCTESTS, path)


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        # Nothing narrows the suite, writes a file, needs a plugin or runs something.
        (
            make(
                "pytest -x -k a -m b --lf -n4 --cov=shop --snapshot-update -p x -W error tests/slow"
            ),
            "",
        ),
        (make("pytest --ignore tests/slow --deselect tests/test_cart.py -c setup.py"), ""),
        (make("pytest '--doctest-glob=$$(touch x)' --doctest-glob=`id` -o addopts=-x"), ""),
        (make("pip install pytest --doctest-modules", "echo pytest --doctest-modules"), ""),
        (make("cd $$OTHER && pytest --doctest-modules", "pytest --doctest-modules gone"), ""),
        (workflow({"run": "pytest --doctest-modules", "continue-on-error": True}), ""),
        (
            workflow(
                {"uses": "actions/checkout@v4", "with": {"repository": "other/project"}},
                {"run": "pytest --doctest-modules"},
            ),
            "",
        ),
        # Doctests reach what the project gives them, and no other script is imported.
        (make("pytest --doctest-modules"), "--doctest-modules"),
        (
            make("pytest --doctest-modules --ignore=scripts --ignore tests/slow"),
            "--doctest-modules --ignore scripts",
        ),
        (
            make("pytest --doctest-modules --ignore-glob='*/rel*'"),
            "--doctest-modules --ignore scripts",
        ),
        (make("pytest --doctest-modules $(EXTRA)"), "--doctest-modules shop tests"),
        (make("pytest --doctest-modules --ignore $$SKIP"), "--doctest-modules shop tests"),
        (make("pytest --doctest-modules --runslow shop"), "--doctest-modules shop tests"),
        (
            make("pytest --doctest-modules shop") | {"tests/profile.py": "", "tests/data/a.py": ""},
            "--doctest-modules --ignore tests/data --ignore tests/profile.py shop tests",
        ),
        (
            make("pytest", "pytest --doctest-modules shop", "pytest README.rst"),
            "--doctest-modules shop README.rst tests",
        ),
        (make("pytest . README.rst"), "--doctest-glob=README.rst"),
        # A module that the command named could never be split.
        (
            make("pytest --doctest-modules one.py") | {"one.py": ""},
            "--doctest-modules --ignore scripts --ignore shop",
        ),
        (
            make("pytest --doctest-glob '*.rst' -o doctest_optionflags=ELLIPSIS"),
            "'--doctest-glob=*.rst' --override-ini=doctest_optionflags=ELLIPSIS",
        ),
        (
            make("pytest --doctest-glob=README.rst") | {"tests/test_a.txt": ""},
            "--doctest-glob=README.rst '--doctest-glob=test*.txt'",
        ),
        (make("pytest --doctest-modules ./-p") | {"-p/a.py": ""}, ""),
        # Pytest's own settings count, and are not repeated.
        (
            make("pytest --doctest-modules")
            | {"pytest.ini": "[pytest]\naddopts=--doctest-modules"},
            "",
        ),
        (
            make("pytest shop")
            | {"pytest.ini": "[pytest]\naddopts = --doctest-modules\ntestpaths = tests"},
            "shop tests",
        ),
        (make("pytest --doctest-modules shop") | {"pytest.ini": "[pytest]\naddopts = --nbval"}, ""),
        # Other files are added only by a call that runs the main suite.
        (make("pytest tests checks.py") | {"checks.py": ""}, "tests checks.py"),
        (make("pytest checks.py") | {"checks.py": ""}, ""),
        (make("pytest --import-mode importlib"), "--import-mode=importlib"),
        (make("pytest --import-mode importlib", "pytest -v"), ""),
        (
            make("./ci/test") | {"ci/test": '#!/bin/sh\nP="shop"\npytest --doctest-modules $P\n'},
            "--doctest-modules shop tests",
        ),
    ],
)
def test_what_pytest_takes(detected, files, arguments):
    tests = detected(PYTHON | files)["tests"]
    assert (tests.run, bool(tests.source)) == (f"{PYTEST} {arguments}".strip(), bool(arguments))


RUFF, MYPY = {"ruff.toml": "line-length = 90"}, {"mypy.ini": "[mypy]"}
NODE = {"package.json": "{}", "tsconfig.json": "{}", ".eslintrc": "", "src/a.test.ts": ""}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "name", "command"),
    [
        (make("ruff check --select E,F -o x --fix tests", "ruff format ."), "lint", None),
        (make("ruff check --select E,F -o x tests"), "lint", "ruff check --select=E,F shop tests"),
        (make("ruff check --select I .") | RUFF, "lint", "ruff check --extend-select=I ."),
        (make("ruff check --select NOSUCH1 .") | RUFF, "lint", "ruff check shop"),
        (make("ruff check --config 'fix=true' --unsafe-fixes --fix"), "lint", "ruff check ."),
        (make("ruff check --exit-zero", "uv add ruff", "ruff --version"), "lint", None),
        (workflow({"uses": "astral-sh/ruff-action@v3"}), "lint", "ruff check ."),
        (
            make("mypy --install-types --html-report out --strict -p shop"),
            "types",
            "python -m mypy --strict shop",
        ),
        (make("mypy --strict shop/cart.py") | MYPY, "types", "python -m mypy shop"),
        (make("mypy tests") | {"mypy.ini": "[mypy]\nfiles = shop"}, "types", "python -m mypy"),
        (make("tox -e mypy shop", "which mypy", "mypy --version"), "types", None),
        (
            make("python manage.py test --settings=shop.cart --failfast shop") | {"manage.py": ""},
            "tests",
            "python manage.py test --settings=shop.cart",
        ),
        (
            make("coverage run -m unittest discover -f -s tests -p 'check_*.py'")
            | {"tests/test_cart.py": None, "tests/slow/test_load.py": None, "tests/check_a.py": ""},
            "tests",
            "python -m unittest discover -s tests -p 'check_*.py'",
        ),
    ],
)
def test_what_other_python_tools_take(detected, files, name, command):
    """None stands for a tool that is only offered, since the project does not check with it."""
    tool = detected({path: text for path, text in (PYTHON | files).items() if text is not None})[
        name
    ]
    assert (tool.run if tool.chosen else None) == command


def test_the_strict_recipe_is_not_loosened_by_the_projects_options(detected, project):
    detected(PYTHON | make("mypy --ignore-missing-imports --allow-untyped-calls shop/cart.py"))
    repository = Repository.discover(project.path)
    types = recipe("strict", repository, repository.require("HEAD"))["checks"]["types"]
    assert types["run"] == "python -m mypy --strict --ignore-missing-imports shop"


@pytest.mark.slow
def test_real_pytest_keeps_every_test_and_imports_no_other_script(detected, project):
    doctest, script = ">>> 1\n1\n", "raise SystemExit('imported')"
    files = {
        "shop/__init__.py": f'"""\n{doctest}"""',
        "shop/tests.py": "def test_it(): pass",
        "tests.py": "def test_it(): pass",
        "release.py": script,
        "docs/conf.py": script,
        "docs/guide.rst": doctest,
        "docs/other/guide.rst": ">>> 1\n2\n",
    }
    steps = make("pytest --doctest-modules shop", "pytest docs docs/guide.rst")
    result = measured(project, detected(files | steps)["tests"].run)
    assert {case.id: case.outcome for case in result.cases} == {
        "docs/guide.rst::guide.rst": "passed",
        "shop/__init__.py::shop": "passed",
        "shop/tests.py::test_it": "passed",
        "tests.py::test_it": "passed",
    }


def test_what_node_tools_take(detected):
    installed = {f"node_modules/.bin/{tool}": "" for tool in ("eslint", "tsc", "jest")}
    steps = (
        "npx eslint src --ext .js,.ts,.vue --fix -o report --rulesdir rules",
        "npx tsc -p tsconfig.other.json --noUnusedLocals",
        "npx tsc --strict --outDir dist --skipLibCheck",
        "yarn jest --config config/jest.json -u --shard=1/2",
    )
    files = workflow(*({"run": step} for step in steps)) | {"config/jest.json": "{}"}
    tools = detected(NODE | installed | files | {".gitignore": "node_modules"})
    assert {name: tool.run for name, tool in tools.items()} == {
        "tests": "npx jest --config=config/jest.json",
        "lint": "npx eslint . 'src/**/*.ts' --no-error-on-unmatched-pattern",
        "types": "npx tsc --noEmit --strict",
    }


@pytest.mark.slow
def test_clippy_takes_the_levels_of_lints(detected):
    steps = make("cargo +nightly clippy --all-features -- -D warnings -Dclippy::pedantic -A unused")
    lint = detected(steps | {"Cargo.toml": "", "src/lib.rs": ""})["lint"]
    assert lint.chosen
    assert lint.run == "cargo clippy --all-targets -- -W clippy::pedantic -A unused"
    assert lint.fix.endswith("--fix --allow-dirty -- -W clippy::pedantic -A unused")


def test_go_vet_is_chosen_where_the_project_runs_it(detected):
    tools = detected({"go.mod": "", "a_test.go": ""} | make("go vet ./...", "go test -short ./a"))
    assert (tools["lint"].chosen, tools["tests"].run) == (True, "go test ./...")


def test_a_project_in_a_folder_takes_only_its_own_steps(detected):
    files = {f"api/{path}": text for path, text in PYTHON.items()} | {"web/a.py": ""}
    files |= workflow(
        {"run": "pytest --doctest-modules", "working-directory": "web"},
        {"run": "pytest --doctest-modules ${{ github.workspace }}/api/shop"},
    )
    tests = detected(files, "api")["tests"]
    assert (tests.run, tests.source) == (DOCTESTS, f"../{WORKFLOW}")


def test_odd_files_change_nothing_and_unreadable_ones_are_named(detected, project):
    growing = "".join(f"V{n} = {f'$(V{n + 1}) ' * 30}\n" for n in range(12))
    tools = detected(
        PYTHON
        | {
            "Makefile": f"{growing}A = $(A) $(A)\nall:\n\tpytest $(V0) $(A) '\n\t)( \0 cd\n",
            "tox.ini": "[testenv]\ncommands = {[testenv]commands}{[testenv]commands} pytest '{",
            "tox.toml": "env = 1\n[env_run_base]\ncommands = [1, [], [[{}]]]\nchange_dir = 2",
            "noxfile.py": "def (",
            "pyproject.toml": "[tool.pdm.scripts]\na = 1\nb = {cmd = [1]}\n",
            WORKFLOW: b"\xff\xfe\x00\xd8jobs: [",
            ".gitlab-ci.yml": "1: {script: [{a: 1}, null], variables: {2: [3]}, steps: 4}",
        }
    )
    assert tools["tests"].run == PYTEST
    repository = Repository.discover(project.path)
    commands = project_commands(repository.tree(repository.require("HEAD")), "")
    assert commands.unreadable() == ["noxfile.py", WORKFLOW]
