"""Builds the environment in which a command sees the user's tools and the worktree's code."""

import os
import shlex
import sys
from pathlib import Path

from ruff import find_ruff_bin

from haltwright import inside
from haltwright.checks import shell
from haltwright.model.config import Config
from haltwright.system.git import scrubbed_environment
from haltwright.system.worktree import Worktree

INSIDE = str(Path(inside.__file__).parent)
VENV_NAMES = (".venv", "venv")
# A Makefile that sets PYTHONPATH would drop the import guard. These put it back.
_SHIMMED = ("python", "python3", "pytest", "py.test", "coverage")
_SHIM = """#!/bin/sh
case ":$PYTHONPATH:" in *:{inside}:*) ;; *)
  export PYTHONPATH={inside}"${{PYTHONPATH:+:$PYTHONPATH}}" ;;
esac
rest=":$PATH:"
PATH="${{rest%%:{shims}:*}}:${{rest#*:{shims}:}}"
PATH="${{PATH#:}}"
PATH="${{PATH%:}}" exec {name} "$@"
"""
_TOX_PASSES = "testenv.pass_env+=HALTWRIGHT_*,PYTHONPATH,PYTHONDONTWRITEBYTECODE"
_INHERITED_FROM_A_RUN = ("HALTWRIGHT_", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_", "FORCE_COLOR")


def user_venv(project: Path, top: Path) -> Path | None:
    """The active environment, unless that is only Haltwright's own and the project has one."""
    active = os.environ.get("VIRTUAL_ENV")
    if active and Path(active).resolve() != Path(sys.prefix).resolve():
        return Path(active)
    return _venv_in(project) or _venv_in(top) or (Path(active) if active else None)


def search_path(venv: Path | None) -> list[str]:
    return [*([str(venv / "bin")] if venv else []), *os.get_exec_path()]


def inherited_environment(config: Config) -> dict[str, str]:
    """The variables of ours that agents, checks, fixers and `setup` may have."""
    return {
        name: value
        for name, value in scrubbed_environment().items()
        if name not in config.withhold_env and not name.startswith(_INHERITED_FROM_A_RUN)
    }


def environment(worktree: Worktree, config: Config, *, shared_venv: bool) -> dict[str, str]:
    """A command's variables. `shared_venv` lets uv use the user's environment, without syncing."""
    repository = worktree.repository
    env = inherited_environment(config)
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        env.pop(name, None)
    worktree_venv = _venv_in(worktree.project)
    if worktree_venv and (worktree_venv / "bin").is_symlink():
        worktree_venv = None  # it only links to the user's
    venv = worktree_venv or user_venv(repository.project, repository.top)
    if venv and shared_venv:
        env |= {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
        if not worktree_venv:
            env["UV_NO_SYNC"] = "1"
    shims, fallbacks = _tool_folders(worktree.home)
    bins = [folder / "node_modules/.bin" for folder in (worktree.project, worktree.top)]
    node_bins = [str(folder) for folder in dict.fromkeys(bins) if folder.is_dir()]
    return env | {
        "PATH": os.pathsep.join([str(shims), *node_bins, *search_path(venv), str(fallbacks)]),
        # Cargo goes by file times, so a folder shared with another checkout would run its code.
        "CARGO_TARGET_DIR": str(cargo_target(worktree)),
        "PYTHONPATH": os.pathsep.join(filter(None, [INSIDE, env.get("PYTHONPATH")])),
        # An agent's edit of the same size within one second would otherwise run stale bytecode.
        "PYTHONDONTWRITEBYTECODE": "1",
        "NO_COLOR": "1",
        "TOX_OVERRIDE": ";".join(filter(None, [env.get("TOX_OVERRIDE"), _TOX_PASSES])),
        "HALTWRIGHT_INSIDE": INSIDE,
        "HALTWRIGHT_CHECKOUT": str(repository.top),
        "HALTWRIGHT_WORKTREE": str(worktree.top),
        "HALTWRIGHT_PROJECT": str(worktree.project),
        "HALTWRIGHT_SLOT": str(worktree.slot),
    }


def cargo_target(worktree: Worktree) -> Path:
    is_crate = (worktree.project / "Cargo.toml").is_file()
    return (worktree.project if is_crate else worktree.home) / "target"


def keep_import_guard(command: str) -> str:
    """Make a command's own `PYTHONPATH=...` add to ours instead of replacing it."""
    return shell.prefix_assignments(command, "PYTHONPATH", '"$HALTWRIGHT_INSIDE":')


def _venv_in(folder: Path) -> Path | None:
    found = (folder / name for name in VENV_NAMES if (folder / name / "pyvenv.cfg").is_file())
    return next(found, None)


def _tool_folders(home: Path) -> tuple[Path, Path]:
    """Folders for the start of PATH, with the shims, and for its end, with our own ruff."""
    shims, fallbacks = home / "shims", home / "fallbacks"
    if not fallbacks.exists():
        shims.mkdir(exist_ok=True)
        for name in _SHIMMED:
            places = {"inside": shlex.quote(INSIDE), "shims": shlex.quote(str(shims))}
            (shims / name).write_text(_SHIM.format(name=name, **places))
            (shims / name).chmod(0o755)
        fallbacks.mkdir()
        (fallbacks / "ruff").symlink_to(find_ruff_bin())
        (fallbacks / "python").write_text('#!/bin/sh\nexec python3 "$@"\n')
        (fallbacks / "python").chmod(0o755)
    return shims, fallbacks
