"""pytest, unittest, Django's runner, ruff and mypy."""

import re

from tests.checks.conformance.table import Row, Table, lines_matching, totals
from tests.support import tools


def use_pytest_with(rerunfailures):
    def install(project):
        pins = ["pytest==9.2.0", "pytest-xdist==3.9.0", f"pytest-rerunfailures=={rerunfailures}"]
        project.env["PATH"] = f"{tools.pip('pytest', *pins)}:{project.env['PATH']}"
        del project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]

    return install


def count_pytest(output):
    words = {word: word for word in ("passed", "failed", "skipped", "xfailed")}
    words |= {"xpassed": "passed", "error": "failed", "errors": "failed"}
    summary = lines_matching(r" in \d+\.\d+s", output)
    counts = totals(r"(?P<number>\d+) (?P<word>\w+)", summary, words)
    unloadable = output.count("_ ERROR collecting ")
    counts.update(failed=-unloadable, uncollected=unloadable)
    return counts


PYTEST_FILES = {
    "pytest.ini": "[pytest]\ntestpaths = tests\nmarkers = quick\n",
    "Makefile": "test:\n\t-pytest -q --reruns 1\n",
    "tests/test_outcomes.py": """
        import pytest

        @pytest.mark.quick
        @pytest.mark.parametrize("number", [1, 2])
        def test_passes(number): pass

        def test_fails(): assert False

        @pytest.fixture
        def broken(): raise OSError

        def test_setup_fails(broken): pass

        @pytest.mark.skip
        def test_skipped(): pass

        def test_skips_itself(): pytest.skip()

        @pytest.mark.xfail
        def test_expected_failure(): assert False

        @pytest.mark.xfail
        def test_unexpected_pass(): pass

        @pytest.mark.xfail(strict=True)
        def test_strict_unexpected_pass(): pass
    """,
    "tests/test_retries.py": """
        import itertools, pytest

        attempts, setups, marked = itertools.count(1), itertools.count(1), itertools.count(1)

        def test_passes_third_time(): assert next(attempts) == 3

        @pytest.fixture
        def slow_to_start(): assert next(setups) > 1

        def test_starts_second_time(slow_to_start): pass

        @pytest.mark.flaky(reruns=1)
        def test_marked_and_recovers(): assert next(marked) == 2

        @pytest.mark.flaky(reruns=2)
        def test_marked_and_never_passes(): assert False
    """,
    "tests/test_skipped_module.py": "import pytest\npytest.importorskip('not_installed')\n",
    "odd/test_unloadable.py": "import not_installed\n",
    "odd/test_crash.py": "import os\ndef test_crashes(): os._exit(1)\ndef test_passes(): pass\n",
    "odd/test_teardown.py": """
        import pytest

        @pytest.fixture
        def leaky():
            yield
            raise OSError

        def test_teardown_fails(leaky): pass
    """,
    "odd/test_subtests.py": """
        import unittest

        class Numbers(unittest.TestCase):
            def test_one_subtest_fails(self):
                for number in (0, 1):
                    with self.subTest(number):
                        self.assertTrue(number)
    """,
}
JUNIT = {"format": "junit", "report": "out.xml"}
PYTEST = Table(
    "pytest",
    PYTEST_FILES,
    count_pytest,
    install=use_pytest_with("16.7"),
    rows=[
        Row("pytest tests/test_outcomes.py"),
        Row("python -m pytest -q --tb=no -p no:cacheprovider -W error 2>&1 | tail -1"),
        Row("pytest -m quick -vv"),
        Row("pytest tests -k 'not fails' --runxfail -o xfail_strict=true", seed=42),
        Row("pytest -x --lf --sw", like="pytest"),
        Row("pytest --reruns 1"),
        Row("pytest tests --reruns=2 --only-rerun AssertionError", seed=137),
        Row("pytest --reruns 2 --fail-on-flaky -k third_time"),
        Row("pytest -n 2 --reruns 2"),
        Row("pytest --dist each --tx 2*popen tests/test_outcomes.py"),
        Row("pytest -n 1 --reruns 1 odd/test_crash.py"),
        Row("make test"),
        Row("pytest --continue-on-collection-errors odd/test_unloadable.py tests"),
        # pytest counts each of these tests twice: as passed, and for what failed around it.
        Row("pytest odd/test_teardown.py", adjust={"passed": -1}),
        Row("pytest odd/test_subtests.py", adjust={"passed": -1}),
        Row("pytest --setup-only -m quick tests/test_outcomes.py", runs_nothing=True),
        Row("pytest --collect-only -m quick tests/test_outcomes.py", runs_nothing=True),
        Row("pytest --junitxml=out.xml tests/test_outcomes.py", keys=JUNIT),
        Row("pytest --junitxml=out.xml --reruns 2", keys=JUNIT),
    ],
)
# Up to 16.6, the plugin did not report the teardown of an attempt that it would repeat.
OLDER_RERUNS = Table(
    "pytest-rerunfailures 15",
    PYTEST_FILES,
    count_pytest,
    install=use_pytest_with("15.1"),
    rows=[Row("pytest --reruns 2"), Row("pytest --junitxml=out.xml --reruns 2", keys=JUNIT)],
)


def count_unittest(output):
    """A class's or a module's fixture may fail too, and is not among the tests that ran."""
    words = {"skipped": "skipped", "expected failures": "xfailed"}
    verdict = lines_matching(r"^(OK|FAILED)", output)
    counts = totals(r"(?P<word>\w[\w ]*)=(?P<number>\d+)", verdict, words)
    failed = set(re.findall(r"(?m)^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+ \(\S+\))", output))
    failed_tests = [name for name in failed if name.startswith("test")]
    ran = int(re.search(r"(?m)^Ran (\d+) test", output)[1])
    counts.update(passed=ran - counts.total() - len(failed_tests), failed=len(failed))
    return counts


UNITTEST = Table(
    "unittest",
    {
        "settings.py": "SECRET_KEY = 'x'",
        "manage.py": """
            import os
            from django.core.management import execute_from_command_line

            os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
            execute_from_command_line()
        """,
        "tests/__init__.py": "",
        "tests/test_outcomes.py": """
            import unittest

            class Outcomes(unittest.TestCase):
                def test_passes(self): pass

                def test_fails(self): self.fail()

                def test_raises(self): raise OSError

                def test_two_subtests_fail(self):
                    for number in range(3):
                        with self.subTest(number):
                            self.assertEqual(number, 2)

                @unittest.skip("later")
                def test_skipped(self): pass

                @unittest.expectedFailure
                def test_expected_failure(self): self.fail()

                @unittest.expectedFailure
                def test_unexpected_pass(self): pass

            if __name__ == "__main__":
                unittest.main()
        """,
        "fixtures.py": """
            import unittest

            def tearDownModule(): raise OSError

            class BrokenSetUp(unittest.TestCase):
                @classmethod
                def setUpClass(cls): raise OSError

                def test_never_runs(self): pass

            class BrokenTearDown(unittest.TestCase):
                @classmethod
                def tearDownClass(cls): raise OSError

                def test_passes(self): pass
        """,
    },
    count_unittest,
    rows=[
        Row("python -m unittest"),
        Row("python -m unittest discover -v -b -s tests -t .", seed=42),
        Row("python -m unittest -k passes -k skipped tests.test_outcomes"),
        Row("python -m unittest --failfast", like="python -m unittest"),
        Row("python -m unittest fixtures"),
        Row("python tests/test_outcomes.py"),
        Row("python manage.py test --reverse"),
    ],
)


def count_ruff(output):
    return totals(r"^Found (?P<number>\d+) (?P<word>error)", output, {"error": "findings"})


RUFF = Table(
    "ruff",
    {
        "ruff.toml": "lint.select = ['F']\n",
        "a.py": "import os\nimport sys  # noqa: F401\nprint(undefined == None)\n",
        "lib/b.py": "import os, re\n",
        "lib/broken.py": "def (\n",
    },
    count_ruff,
    rows=[
        Row("ruff check"),
        Row("python -m ruff check lib --select E,F --ignore F401"),
        Row("ruff check --output-format concise -n --ignore-noqa a.py 2>&1"),
        Row("ruff check --statistics --exit-zero"),
        Row("ruff check -qn", like="ruff check"),
        Row("ruff --silent check", like="ruff check"),
        Row("ruff check --fix --show-fixes", like="ruff check"),
        Row("ruff check --output-file 'lint report.txt'", like="ruff check"),
        Row("ruff --config 'lint.select = [\"E\"]' check -- a.py"),
        Row("ruff check --exclude 'R&D' --output-format=grouped"),
        Row("ruff check \\\n  --select F \\\n  --output-format \\\n  concise  # all of it"),
        Row("ruff check --exit-zero a.py\nls -s lib && ruff check lib"),
        Row("sh -c 'cd lib && ruff check --output-format=concise'"),
        Row("ruff check --output-format sarif", like="ruff check", keys={"format": "sarif"}),
        Row(
            "ruff check --output-format sarif -o out.sarif",
            like="ruff check",
            keys={"report": "out.sarif"},
        ),
    ],
)


def share_mypy_cache(project):
    """Reading the standard library's stubs is most of a run."""
    project.env["MYPY_CACHE_DIR"] = str(project.base / "mypy-cache")


MYPY = Table(
    "mypy",
    {
        "Makefile": "mypy:\n\t-mypy shop\n",
        "shop/__init__.py": "",
        "shop/a.py": 'count: int = ""\nreveal_type(count)\nname: str = 1  # type: ignore\n',
        "shop/b.py": "def untyped(value): return value\nlen(1, 2)\n",
    },
    lambda output: totals(r"^Found (?P<number>\d+) (?P<word>error)", output, {"error": "findings"}),
    install=share_mypy_cache,
    rows=[
        Row("mypy ."),
        Row("python -m mypy --pretty --show-error-end --show-error-context -p shop"),
        Row("mypy --exclude 'b\\.py|build' ."),
        Row("mypy --output=json .", like="mypy ."),
        Row("(cd shop && mypy -- a.py)  # only this one"),
        Row("make mypy"),
        Row("mypy shop --strict --hide-error-codes"),
    ],
)

TABLES = [PYTEST, OLDER_RERUNS, UNITTEST, RUFF, MYPY]
