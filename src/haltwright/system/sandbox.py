"""Runs a command in bubblewrap, writing only to its worktree. Reads and network stay open."""

import functools
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line
from haltwright.system.worktree import Worktree

_OPTIONS = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-user", "--unshare-pid", "--die-with-parent", "--new-session"),
)
# Where tools put what they would have written to /tmp or the user's home.
_REDIRECTED = {"TMPDIR": "tmp", "XDG_CACHE_HOME": "cache", "npm_config_cache": "npm"}


@functools.cache
def why_unavailable() -> str:
    """Explain why the sandbox cannot run here and how to fix that. Empty if it can run."""
    if not (program := shutil.which("bwrap")):
        return "bubblewrap (`bwrap`) is not installed. It is a package on every Linux."
    trial = subprocess.run([program, *_OPTIONS, "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"bubblewrap cannot start: {one_line(trial.stderr)}. Allow user namespaces."
    return ""


def require() -> None:
    if problem := why_unavailable():
        raise HaltwrightError(f"`sandbox` is on, but {problem} Or turn `sandbox` off.")


def prefix(worktree: Worktree, also: Iterable[Path] = ()) -> list[str]:
    """Return the arguments to put before a command. `also` is writable too, where it exists."""
    require()
    private = worktree.home / "sandbox"
    words = [shutil.which("bwrap") or "bwrap", *_OPTIONS]
    for variable, name in _REDIRECTED.items():
        (private / name).mkdir(parents=True, exist_ok=True)
        words += ["--setenv", variable, str(private / name)]
    for path in (worktree.top, worktree.private.git_dir, worktree.scratch, private, *also):
        words += ["--bind-try", str(path), str(path)]
    return [*words, "--"]
