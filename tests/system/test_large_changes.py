"""The number of git processes does not grow with the number of changed files."""

import shutil

import pytest

from haltwright.model.errors import HaltwrightError
from haltwright.system.repository import Repository

FILES = 120
RENAME = """
until = ["old == 0"]

[checks.old]
language = "python"
pattern = "abs($A)"
rewrite = "round($A)"
"""


def count_git_processes(project):
    """Put a git on the project's PATH that logs each start. Returns a function that counts."""
    log, folder = project.base / "git.log", project.base / "bin"
    folder.mkdir()
    (folder / "git").write_text(f'#!/bin/sh\necho >> {log}\nexec {shutil.which("git")} "$@"\n')
    (folder / "git").chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    return lambda: len(log.read_text())


def files_of_every_kind(name):
    files = {}
    for n in range(FILES):
        files |= {
            f"shop/m{n}.py": f"def {name}_{n}(a):\n    return a + {n}\n",
            f"tests/test_m{n}.py": f"from shop.m{n} import {name}_{n}\n\n\n"
            f"def test_{n}():\n    assert {name}_{n}(0) == {n}\n",
            f"examples/m{n}.rs": f"pub fn f{n}({name}: i32) -> i32 {{ {name} + {n} }}\n",
            f"docs/m{n}.md": f"Call `{name}_{n}`.\n",
        }
    return files


def test_judging_starts_no_process_for_each_file(project):
    project.create(files_of_every_kind("add") | {"haltwright.toml": '[checks.ok]\nrun = "true"'})
    started = count_git_processes(project)
    assert project.check(files_of_every_kind("plus")).json["verdict"] == "accept"
    assert started() < FILES


def test_rewriting_starts_no_process_for_each_file(project):
    files = {f"m{n}.py": f"def f{n}(a):\n    return abs(a) + {n}\n" for n in range(3 * FILES)}
    project.create(files | {"haltwright.toml": RENAME})
    started = count_git_processes(project)
    assert project.run().json["outcome"] == "converged"
    assert started() < len(files)
    assert project.show("refactor/campaign", "m7.py").endswith("round(a) + 7")


def test_a_missing_object_does_not_shift_later_answers(project):
    repository = Repository.discover(project.create({"a": "a"}).path)
    contents = [b"", b"two\nlines\n", b"\0\r\n" * 100_000]
    blobs = list(map(repository.write_blob, contents))
    with pytest.raises(HaltwrightError, match="git has no object"):
        repository.blobs(["1" * 40, *blobs])
    assert repository.blobs(blobs[::-1]) == contents[::-1]
