"""Runs git with hooks and interfering settings switched off."""

import functools
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from haltwright.model.errors import HaltwrightError
from haltwright.system.text import to_text

# Settings that would run someone's code, change what git prints, or leave work in the background.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "color.ui=false",
    "gc.auto=0",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
_OPTIONS = ["--no-replace-objects", *(word for item in _SETTINGS for word in ("-c", item))]
# The events that our commands cause.
_HOOK_EVENTS = ("reference-transaction", "post-index-change", "post-checkout", "pre-push")
# These say who the user is and how to reach a remote; the other GIT_ variables redirect git.
_KEPT_VARIABLES = (
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_ASKPASS",
    "GIT_EXEC_PATH",
)


class GitError(HaltwrightError):
    """A git command failed."""


def scrubbed_environment() -> dict[str, str]:
    """Copy the environment without the variables that a git hook sets, such as `GIT_INDEX_FILE`."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith((*_KEPT_VARIABLES, "GIT_CONFIG_"))
    }


@functools.lru_cache(maxsize=256)
def options_against_hooks(cwd: Path, git_dir: str | None = None) -> tuple[str, ...]:
    """Return the options that keep git from running any hook in this folder.

    Since 2.54, git also runs the hooks that its config declares. That version can switch them off
    only by name; later ones can by event, which covers a hook that is declared during a run.
    """
    location = ["-C", str(cwd), *(["--git-dir", git_dir] if git_dir else [])]
    declared = subprocess.run(
        ["git", *location, "config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$"],
        capture_output=True,
        env=scrubbed_environment(),
        start_new_session=True,
    )
    hooks = [key.removesuffix(".event") for key in os.fsdecode(declared.stdout).split("\0")[:-1]]
    hooks += [f"hook.{event}" for event in _HOOK_EVENTS]
    settings = ["core.hooksPath=/dev/null", *(f"{hook}.enabled=false" for hook in hooks)]
    return tuple(word for setting in settings for word in ("-c", setting))


@dataclass(frozen=True)
class Git:
    """Runs git in one folder. A call returns the output, and raises `GitError` on failure."""

    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """Return the NUL-separated fields of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def maybe(self, *args: str) -> str | None:
        """Return the output, or None if the command fails."""
        result = self.attempt(*args)
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        result = self.attempt(*args, stdin=stdin)
        if result.returncode:
            message = to_text(result.stderr).strip()
            raise GitError(f"`git {args[0]}` failed in {self.cwd}: {message}")
        return result.stdout

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self._argv(args),
                input=stdin,
                capture_output=True,
                env=self._environment(),
                start_new_session=True,  # a Ctrl-C must not catch git while it holds a lock
            )
        except FileNotFoundError:
            raise HaltwrightError("git is not installed, or not on PATH") from None

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Start a long-running command with pipes for its input, output and errors."""
        return subprocess.Popen(
            self._argv(args),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self._environment(),
            start_new_session=True,
        )

    def _argv(self, args: tuple[str, ...]) -> list[str]:
        hooks_off = options_against_hooks(self.cwd, self.env.get("GIT_DIR"))
        return ["git", "-C", str(self.cwd), *_OPTIONS, *hooks_off, *args]

    def _environment(self) -> dict[str, str]:
        quiet = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
        return {**scrubbed_environment(), **quiet, **self.env}

    def with_env(self, **env: str) -> "Git":
        return Git(self.cwd, {**self.env, **env})
