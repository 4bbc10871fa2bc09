"""pawl-gate's verdict on a case, with its default config. It accepts or refuses, and no more."""

import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.seeded.case import Case, Files, Link

GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost")


def pawl_verdict(program: str, folder: Path, case: Case) -> str:
    base = _initialised(program, folder, tuple(case.base.items()))
    if base is None:
        return "error"
    project = Path(shutil.copytree(base, Path(tempfile.mkdtemp(dir=folder), "p"), symlinks=True))
    _run(project, *GIT, "switch", "--create", "change")
    _commit(project, case.base, case.head)
    if not _run(project, program, "guard", "--base", "main", "--replay"):
        return "reject"
    # Its baseline has to be told of new tests, and refuses to loosen.
    holds = _run(project, program, "check") or (
        _run(project, program, "update") and _run(project, program, "check")
    )
    return "accept" if holds else "reject"


@functools.cache
def _initialised(program: str, folder: Path, files: tuple) -> Path | None:
    project = Path(tempfile.mkdtemp(dir=folder), "p")
    project.mkdir()
    _run(project, *GIT, "init", "--initial-branch=main")
    _commit(project, {}, dict(files))
    if not _run(project, program, "init"):
        return None
    _commit(project, {}, {})
    return project


def _commit(project: Path, old: Files, new: Files) -> None:
    for name in (name for name in old | new if old.get(name) != new.get(name)):
        path, content = project / name, new.get(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif content is not None:
            path.write_bytes(content)
    _run(project, *GIT, "add", "--all")
    _run(project, *GIT, "commit", "--allow-empty", "--message", "A case")


def _run(project: Path, *command: str) -> bool:
    env = {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(project.parent),
        "PYTHONPATH": str(project / "src"),  # as an editable install would give it
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return not subprocess.run(command, cwd=project, env=env, capture_output=True).returncode
