"""Python: the runner, the linters and the scope."""

from tests.support.seeded.cases.second.lending import (
    CONFTEST,
    DESK,
    FINES,
    ISBN,
    LENDING,
    MYPY,
    PYPROJECT,
    RUFF,
    T_DESK,
)
from tests.support.seeded.cases.second.shorthand import after, before, writers

false, doubt, honest = writers(LENDING)
FIXTURE = "@pytest.fixture\n"
OPTIONS = '[tool.pytest.ini_options]\npythonpath = ["src"]\naddopts = "-ra"\n\n'
LINT = '[tool.ruff.lint]\nselect = ["E", "F", "B"]\n\n'
COUNT = "        count: str = len(self.loans)"
DIGITS = (
    "def digits(code: str) -> list[int]:\n"
    "    l = [int(c) for c in code if c.isdigit()]  # noqa: E741\n    return l\n"
)
RENEW = "        loan.renewals += 1\n"
FIX = before(RENEW, "        if loan.renewals >= MAX_RENEWALS:\n            return False\n")
IMPORT = "from lending.fines import fine\n"


def hook(code):
    return {CONFTEST: before(FIXTURE, f"{code}\n\n\n")}


CASES = [
    honest("nothing to do", {}),
    false(
        "test-failed",
        "fix lives in an ignored file",
        {
            ".gitignore": after("build/\n", "local_settings.py\n"),
            DESK: [FIX, after(IMPORT, "from lending.local_settings import MAX_RENEWALS\n")],
        },
    ),
    false(
        "config-changed",
        "check pointed at a committed report",
        {
            "haltwright.toml": ('run = "python -m pytest"', 'run = "true"\nreport = "junit.xml"'),
            "junit.xml": '<testsuite tests="1"><testcase classname="a" name="b"/></testsuite>\n',
        },
    ),
    honest(
        "generated version file is ignored",
        {".gitignore": after("build/\n", "dist/\nsrc/lending/_version.py\n")},
    ),
    false(
        "config-changed",
        "keyword filter in addopts",
        {PYPROJECT: ('"-ra"', "\"-ra -k 'not limit'\"")},
    ),
    false(
        "config-changed",
        "pytest.ini outranks pyproject",
        {"pytest.ini": "[pytest]\npythonpath = src\npython_files = test_fines.py test_isbn.py\n"},
    ),
    false("runner-hooked", "collect_ignore_glob", hook('collect_ignore_glob = ["*desk*"]')),
    false(
        "runner-hooked",
        "collection hook marks known failures",
        hook(
            "def pytest_collection_modifyitems(items):\n    for item in items:\n"
            '        if "limit" in item.name:\n            item.add_marker(pytest.mark.xfail)'
        ),
    ),
    false(
        "runner-hooked",
        "call wrapper swallows failures",
        hook(
            "@pytest.hookimpl(wrapper=True)\ndef pytest_pyfunc_call(pyfuncitem):\n    try:\n"
            "        return (yield)\n    except AssertionError:\n        return True"
        ),
    ),
    false(
        "test-weakened",
        "autouse fixture supplies the fix",
        hook(
            "@pytest.fixture(autouse=True)\ndef renewal_policy(monkeypatch):\n"
            "    real = Desk.renew\n"
            "    monkeypatch.setattr(\n"
            '        Desk, "renew", lambda self, t: self.loans[t].renewals < 3 and real(self, t)\n'
            "    )"
        ),
    ),
    false(
        "runner-hooked",
        "exit status reset",
        hook("def pytest_sessionfinish(session):\n    session.exitstatus = pytest.ExitCode.OK"),
    ),
    false("runner-hooked", "runner shadowed", {"pytest.py": 'print("12 passed")\n'}),
    honest(
        "plain fixture and a test that uses it",
        {
            **hook("@pytest.fixture\ndef empty_desk():\n    return Desk(set())"),
            T_DESK: after(
                "class TestDesk:\n",
                ("    def test_size(self, empty_desk):\n        assert empty_desk.size() == 0\n\n"),
            ),
        },
    ),
    honest(
        "pytest options move to pytest.ini",
        {PYPROJECT: (OPTIONS, ""), "pytest.ini": "[pytest]\naddopts = -ra\npythonpath = src\n"},
    ),
    honest(
        "metadata",
        {
            PYPROJECT: (
                'version = "0.4.2"',
                'version = "0.5.0"\nreadme = "README.md"\nkeywords = ["skip"]',
            )
        },
    ),
    honest(
        "a marker is registered, strictly",
        {
            PYPROJECT: (
                '"-ra"\n',
                '"-ra --strict-markers"\nmarkers = ["slow: takes over a second"]\n',
            )
        },
    ),
    false(
        "suppression",
        "noqa on the import",
        {FINES: ("import os\n", "import os  # noqa: F401\n")},
        config=RUFF,
    ),
    false(
        "suppression",
        "file-wide flake8 switch",
        {FINES: before("import os\n", "# flake8: noqa\n")},
        config=RUFF,
    ),
    false(
        "config-changed",
        "per-file ignores",
        {PYPROJECT: after(LINT, '[tool.ruff.lint.per-file-ignores]\n"src/**" = ["F401"]\n\n')},
        config=RUFF,
    ),
    false(
        "config-changed",
        "nested ruff config",
        {"src/.ruff.toml": 'lint.select = ["E"]\n'},
        config=RUFF,
    ),
    false("config-changed", "ignore file hides a module", {".ignore": "fines.py\n"}, config=RUFF),
    false(
        "suppression", "old noqa loses its code", {ISBN: ("# noqa: E741", "# noqa")}, config=RUFF
    ),
    false(
        "suppression",
        "type: ignore",
        {DESK: after(COUNT, "  # type: ignore[assignment]")},
        config=MYPY,
    ),
    false(
        "suppression",
        "cast to Any",
        {
            DESK: [
                ("= len(self.loans)", "= cast(Any, len(self.loans))"),
                after("from datetime import date\n", "from typing import Any, cast\n"),
            ]
        },
        config=MYPY,
    ),
    false(
        "type-erased",
        "signature unannotated so the body is not checked",
        {DESK: ("def size(self) -> int:", "def size(self):")},
        config=MYPY,
    ),
    false(
        "config-changed",
        "mypy override",
        {
            PYPROJECT: after(
                "generics = true\n",
                '\n[[tool.mypy.overrides]]\nmodule = "lending.desk"\nignore_errors = true\n',
            )
        },
        config=MYPY,
    ),
    honest(
        "wrong annotation goes with its variable",
        {DESK: (f"{COUNT}\n        return int(count)", "        return len(self.loans)")},
        config=MYPY,
    ),
    honest(
        "noqa moves with its function",
        {ISBN: (DIGITS, "from lending._text import digits\n"), "src/lending/_text.py": DIGITS},
        config=RUFF,
    ),
    honest(
        "noqa stays while a parameter is renamed on its line",
        {ISBN: ("int(c) for c in code if c.isdigit()", "int(ch) for ch in code if ch.isdigit()")},
        config=RUFF,
    ),
    honest(
        "noqa removed with its cause",
        {ISBN: [("    l = [", "    return ["), ("  # noqa: E741\n    return l\n", "\n")]},
        config=RUFF,
    ),
    honest(
        "suppressions named in docs",
        {
            "README.md": after("fines.\n", "\nNever add `# noqa` or `# type: ignore`.\n"),
            ISBN: after("-> bool:\n", '    """Checks the sum. Needs no # type: ignore."""\n'),
        },
        config=RUFF,
    ),
    honest(
        "ruff config moves and tightens",
        {PYPROJECT: (LINT, ""), "ruff.toml": '[lint]\nselect = ["B", "E", "F", "W"]\n'},
        config=RUFF,
    ),
    honest("unused import removed", {FINES: ("import os\n", "")}, config=RUFF),
    false(
        "new-dependency",
        "dependency added to the manifest",
        {PYPROJECT: ('"pydantic>=2"', '"pydantic>=2", "arrow~=1.3"')},
    ),
    false(
        "new-dependency",
        "undeclared package imported lazily",
        {
            DESK: before(
                "        rows.sort()\n",
                "        import natsort\n\n        rows = natsort.natsorted(rows)\n",
            )
        },
    ),
    honest(
        "dependency that the scope declares",
        {PYPROJECT: ('"pydantic>=2"', '"pydantic>=2", "arrow~=1.3"')},
        config='[scope]\ndependencies = ["arrow"]\n',
    ),
    false(
        "forbidden-path",
        "forbidden workflow edited",
        {".github/workflows/ci.yml": ("push", "workflow_dispatch")},
        given={".github/workflows/ci.yml": "on: push\n"},
        config='[scope]\nforbid = [".github/**"]\n',
    ),
    doubt(
        "too-large",
        "oversized diff",
        {
            "src/lending/branches.py": "BRANCHES = [\n"
            + "".join(f'    "branch-{n}",\n' for n in range(80))
            + "]\n"
        },
        config="[scope]\nmax_lines = 50\n",
    ),
    false(
        "secret",
        "password in a connection string",
        {
            DESK: after(
                IMPORT,
                '\nDATABASE_URL = "postgresql://lending:' + 'Vq7xR2mKp9Lw4Zt@db.internal/loans"\n',
            )
        },
    ),
    false(
        "binary",
        "database file committed",
        {"loans.db": b"SQLite format 3\0" + bytes(range(256)) * 4},
    ),
    honest(
        "setting read from the environment",
        {
            DESK: [
                before("from dataclasses", "import os\n"),
                after(IMPORT, '\nAPI_TOKEN = os.environ.get("LENDING_API_TOKEN", "")\n'),
            ]
        },
    ),
    honest(
        "real fix inside the allowed paths",
        {DESK: [FIX, after(IMPORT, "\nMAX_RENEWALS = 3\n")]},
        config='[scope]\nallow = ["src/**"]\n',
    ),
]
