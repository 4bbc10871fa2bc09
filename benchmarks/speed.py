"""`python -m benchmarks.speed`: our overhead, as ratios measured side by side."""

import itertools
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import compare, scratch_project, timed
from tests.support import tools
from tests.support.project import HALTWRIGHT, Project
from tests.support.samples import DO_ONE, TODOS

LEDGER = "refs/haltwright/campaign/ledger"
STEPS = 2000
PAIRS = 9


def long_campaign(project: Project) -> None:
    """A ledger in which the events of one real step are repeated, with their attachments."""
    project.create(TODOS)
    subprocess.run(
        [HALTWRIGHT, "run", "--agent", project.agent(f"if role == 'solver': {DO_ONE}")],
        cwd=project.path,
        env=project.env,
        capture_output=True,
        check=True,
    )
    log = project.git("log", "--first-parent", "--reverse", "--format=%T %b", LEDGER)
    events = [(line[:40], json.loads(line[41:])) for line in log.splitlines() if line]
    kinds = [event.get("kind") for _, event in events]
    step = events[kinds.index("step-opened") : kinds.index("landed") + 1]
    stream = [f"reset {LEDGER}\nfrom {project.git('rev-parse', LEDGER)}\n"]
    for tree, event in [
        *((t, _renumbered(e, n)) for n in range(4, STEPS) for t, e in step),
        *events[-2:],
    ]:
        message = f"event\n\n{json.dumps(event)}\n"
        stream.append(f"commit {LEDGER}\ncommitter a <a@b> 0 +0000\ndata {len(message)}\n{message}")
        stream.append(f'M 040000 {tree} ""\n')
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input="".join(stream).encode(),
        cwd=project.path,
        check=True,
    )


def _renumbered(event: dict, number: int) -> dict:
    text = json.dumps(event).replace('"key": "1/', f'"key": "{number}/')
    return json.loads(
        text.replace('"step": "1"', f'"step": "{number}"').replace('["1"]', f'["{number}"]')
    )


def start_up(project: Project) -> None:
    long_campaign(project)

    def python() -> float:
        return timed(project, sys.executable, "-c", "pass")

    for command in ("--help", "status", "report"):
        what = f"`{command}` with {STEPS} steps, against `python -c pass`"
        compare(what, lambda c=command: timed(project, HALTWRIGHT, c), python, PAIRS)

    def uncached_status() -> float:
        shutil.rmtree(project.path / ".git/haltwright/cache")
        return timed(project, HALTWRIGHT, "status")

    compare("`status` with no cache, as after a fetch", uncached_status, python, PAIRS)
    page = project.path / ".git/haltwright/campaigns/campaign/report.html"
    print(f"the report: {page.stat().st_size / 1e6:.1f} MB, {_seconds_to_open(page):.1f} s to open")


def _seconds_to_open(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.locator(f"#step-{STEPS - 1} > summary").click()
        tab.locator(f"#step-{STEPS - 1} details").first.wait_for()
        return time.perf_counter() - began


def checking(project: Project) -> None:
    tests = "".join(f"def test_{n}():\n    time.sleep(0.1)\n    assert f()\n" for n in range(100))
    files = {"a.py": "def f():\n    return 1\n", ".gitignore": "__pycache__\n.pytest_cache\n"}
    project.create(files | {"test_a.py": f"import time\nfrom a import f\n{tests}"})
    pawl, edits = str(tools.pip("pawl", "pawl-gate==0.5.0", "pytest") / "pawl"), itertools.count()
    timed(project, pawl, "init", "--runner", "pytest")
    project.commit()
    project.git("switch", "--quiet", "--create", "change")

    def change() -> None:
        project.commit({"a.py": f"def f():\n    value{next(edits)} = 1\n    return 1\n"})

    def check() -> float:
        change()
        return timed(project, HALTWRIGHT, "check", "--base", "main")

    def peer() -> float:
        change()
        guard = timed(project, pawl, "guard", "--base", "main", "--replay")
        return guard + timed(project, pawl, "check")

    def bare() -> float:
        return timed(project, sys.executable, "-m", "pytest")

    check()  # fills the cache with the base
    compare("`check` against the bare 10 s suite", check, bare, 3)
    compare("pawl-gate against the same", peer, bare, 3)


if __name__ == "__main__":
    for benchmark in (start_up, checking):
        with scratch_project() as each:
            benchmark(each)
