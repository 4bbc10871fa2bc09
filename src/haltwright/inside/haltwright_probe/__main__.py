"""Reads a job from the file that it is given, and prints one line of JSON for each call.

A function that comes with `inputs` is called on those. For any other, inputs are made up first.
"""

from __future__ import annotations

import importlib
import json
import os
import resource
import sys
from contextlib import suppress

from .calls import time_limit
from .confinement import Confinement
from .loading import module_at
from .trials import Trial
from .values import Codec

_IMPORT_SECONDS = 30
_HARD_SECONDS = 30  # for one function, even one that is stuck in compiled code
_SLOW_TO_MAKE = 3  # an exit code, which spares the other methods of a class the same finding
_MOST_BYTES = 1_000_000
_MOST_MEMORY = 4 * 2**30


def _report(trial: Trial, key: str, output: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_HARD_SECONDS, _HARD_SECONDS))
    size = 0
    for record in trial.records():
        size += os.write(output, json.dumps({"key": key, **record}).encode() + b"\n")
        if "call" in record and size > _MOST_BYTES:
            return


def _loads(path: str) -> bool:
    """A module that fails or hangs is tried once, and not again for each of its functions."""
    with suppress(BaseException), time_limit(_IMPORT_SECONDS):
        return bool(module_at(path))
    return False


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    output, nowhere = os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 1)
    sys.path += [entry for entry in (*job["path"], os.path.abspath("src")) if entry not in sys.path]
    del sys.argv[1:]
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, _MOST_MEMORY)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (most, most))
    guard, codec = Confinement(), Codec(job["moved"], job["reshaped"], os.getcwd())
    if os.environ.get("DJANGO_SETTINGS_MODULE"):
        with suppress(BaseException), time_limit(_IMPORT_SECONDS):
            importlib.import_module("django").setup()
    paths = dict.fromkeys(task["path"] for task in job["functions"])
    loaded = set(filter(_loads, paths))
    slow_classes = set()
    for task in (each for each in job["functions"] if each["path"] in loaded):
        with suppress(BaseException):  # whatever the code does, the next function gets its turn
            with time_limit(_IMPORT_SECONDS):
                trial = Trial(task, codec, guard)
            owner = task["key"].rpartition(".")[0]
            trial.is_slow_to_make = owner in slow_classes
            # Each function starts from the state that importing left, in a process of its own.
            if child := guard.fork():
                if os.WEXITSTATUS(os.waitpid(child, 0)[1]) == _SLOW_TO_MAKE:
                    slow_classes.add(owner)
                continue
            try:
                _report(trial, task["key"], output)
            finally:
                os._exit(_SLOW_TO_MAKE if trial.is_slow_to_make else 0)
    os._exit(0)  # the project's exit handlers and threads are not wanted


if __name__ == "__main__":
    main()
