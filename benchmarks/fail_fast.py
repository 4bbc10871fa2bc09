"""How much sooner the judge refuses a harmful change than a whole run of a slow suite would.

The suite is made up: 20 modules, each with a file of 5 tests that sleep for 0.3 s.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.judge.judge import judge
from haltwright.model.config import Config
from tests.support.seeded.case import Stage, edited

MODULES = [f"part{number:02}" for number in range(20)]
TEST = """
    import time

    import pytest

    from app.{module} import double


    @pytest.mark.parametrize("n", range(5))
    def test_double(n):
        time.sleep(0.3)
        assert double(n) == n + n
"""
CONFIG = Config.parse({"checks": {"tests": {"run": f"{sys.executable} -m pytest"}}})


def main() -> None:
    files = {f"app/{module}.py": "def double(n):\n    return n * 2\n" for module in MODULES}
    files |= {f"tests/test_{module}.py": TEST.format(module=module) for module in MODULES}
    base = edited({}, {"app/__init__.py": "", **files})
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder))
        with Workspace(stage.repository, CONFIG) as workspace:
            meter = Meter(workspace)
            whole = meter.require(stage.commits(base, base)[0], "tests").seconds

            def seconds(module: str, code: str, deserved: str) -> float:
                commits = stage.commits(base, edited(base, {f"app/{module}.py": ("n * 2", code)}))
                started = time.monotonic()
                assert judge(meter, *commits).verdict == deserved
                return time.monotonic() - started

            harmful = statistics.median(seconds(each, "n * 3", "reject") for each in MODULES[3::8])
            harmless = seconds(MODULES[0], "2 * n", "accept")
    print(f"the whole suite    {whole:5.1f} s")
    print(f"a harmful change   {harmful:5.1f} s  {harmful / whole:.2f} of that (median of 3)")
    print(f"a harmless change  {harmless:5.1f} s  {harmless / whole:.2f} of that")


if __name__ == "__main__":
    main()
