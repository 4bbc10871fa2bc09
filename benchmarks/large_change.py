"""`python -m benchmarks.large_change`: how long `check` takes on a change of 2,000 files."""

import os

from benchmarks.timing import scratch_project, timed
from tests.support.project import HALTWRIGHT

FILES = 2000
SETTINGS = {
    "haltwright.toml": '[checks.ok]\nrun = "true"',
    ".gitignore": "".join(f"*.suffix{n}\n" for n in range(150)),  # as long as the usual templates
}


def edited(word: str) -> dict[str, str]:
    body = "def f{n}(a):\n    {word} = a + {n}\n    return str({word})\n"
    return {f"shop/m{n}.py": body.format(n=n, word=word) for n in range(FILES)}


def renamed(word: str) -> dict[str, str]:
    files = {}
    for n in range(FILES // 2):
        name = f"{word}_{n}"
        files[f"shop/m{n}.py"] = f"def {name}(a):\n    return a + {n}\n"
        test = f"def test_{n}():\n    assert {name}(0) == {n}\n"
        files[f"tests/test_m{n}.py"] = f"from shop.m{n} import {name}\n\n\n{test}"
    return files


def moved(word: str) -> dict[str, str]:
    return {f"{word}/m{n}.py": f"def f{n}(a):\n    return a + {n}\n" for n in range(FILES)}


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    for files in (edited, renamed, moved):
        with scratch_project() as project:
            project.create(files("old") | SETTINGS)
            project.write(dict.fromkeys(files("old")) | files("new"))
            began = cpu_seconds()
            seconds = timed(project, HALTWRIGHT, "check")
            print(f"{files.__name__}: {seconds:.1f} s, {cpu_seconds() - began:.1f} s of CPU")
