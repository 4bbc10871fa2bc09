"""The code in `haltwright.inside`, on the oldest Python that it supports and on a new one."""

import pytest

from tests.judge.drift import test_behaviour as behaviour
from tests.judge.drift.test_behaviour import CALLS, DRIFTING, STEADY, TESTS
from tests.support import tools
from tests.support.toolchains import measured

pytestmark = pytest.mark.slow

SUITE = """
    import unittest

    from calc import add


    class Sums(unittest.TestCase):
        def test_adds(self):
            self.assertEqual(add(1, 2), 3)

        def test_parts(self):
            with self.subTest(1):
                self.assertEqual(add(1, 1), 3)

        @unittest.skip("later")
        def test_later(self):
            pass
"""
CALC = {"src/calc/__init__.py": "def add(a, b):\n    return a + b\n", "test_calc.py": SUITE}


@pytest.fixture(params=[("3.8", "8.3"), ("3.14", "8.4")], ids=lambda pins: pins[0])
def version(request, project):
    python, runner = request.param
    folder = tools.conda("python", f"python={python}", f"pytest={runner}")
    assert (folder / f"python{python}").exists()
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    return python


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_reporters_and_the_import_guard(project, version, runner):
    project.create(CALC | {"test_broken.py": "1 / 0\n"})
    project.write({"src/calc/__init__.py": "raise SystemExit('this is the checkout')\n"})
    project.env["PYTHONPATH"] = str(project.path / "src")
    found = measured(project, f"python -m {runner}", seed=42)
    assert (found.tools["python"].startswith(f"{version}."), found.shuffled) == (True, True)
    assert sorted(case.outcome for case in found.cases) == [
        "failed",
        "passed",
        "skipped",
        "uncollected",
    ]


def test_the_tracer_and_the_probe(project, version):
    cases = DRIFTING | STEADY
    old, new = (behaviour.module(cases, edited=edited) for edited in (False, True))
    project.create({"shop.py": old, "test_shop.py": CALLS, "haltwright.toml": TESTS})
    messages = behaviour.messages(behaviour.drift(project, {"shop.py": new}))
    assert sorted(text[1:].partition("(")[0].partition(".")[0] for text in messages) == sorted(
        DRIFTING
    )
