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
from typing import Any

from . import import_file
from .calls import time_limit
from .confinement import Confinement
from .trials import Trial
from .values import Codec

_IMPORT_SECONDS = 30
_HARD_SECONDS = 30  # for one function, even one that is stuck in compiled code
_SLOW_TO_CONSTRUCT = 3  # an exit code, so that the class's other methods do not try again
_MOST_BYTES = 1_000_000  # of output from one search
_MOST_MEMORY = 4 * 2**30


def _report(trial: Trial, key: str, output: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_HARD_SECONDS, _HARD_SECONDS))
    size = 0
    for record in trial.records():
        size += os.write(output, json.dumps({"key": key, **record}).encode() + b"\n")
        if "call" in record and size > _MOST_BYTES:
            return


def _can_import(path: str) -> bool:
    with suppress(BaseException), time_limit(_IMPORT_SECONDS):
        return bool(import_file(path))
    return False


def _run_tasks(
    tasks: list[dict[str, Any]], codec: Codec, confinement: Confinement, output: int
) -> None:
    slow_classes = set()
    for task in tasks:
        with suppress(BaseException):  # whatever the code does, the next function is still tried
            with time_limit(_IMPORT_SECONDS):
                trial = Trial(task, codec, confinement)
            class_key = task["key"].rpartition(".")[0]
            trial.is_slow_to_construct = class_key in slow_classes
            # Each function starts from the state that importing left, in a process of its own.
            if child := confinement.fork():
                if os.WEXITSTATUS(os.waitpid(child, 0)[1]) == _SLOW_TO_CONSTRUCT:
                    slow_classes.add(class_key)
                continue
            try:
                _report(trial, task["key"], output)
            finally:
                os._exit(_SLOW_TO_CONSTRUCT if trial.is_slow_to_construct else 0)


def main() -> None:
    with open(sys.argv.pop(1), encoding="utf-8") as file:
        job = json.load(file)
    output = os.dup(1)  # what the project's code prints must not mix with the records
    os.dup2(os.open(os.devnull, os.O_RDWR), 1)
    sys.path += [entry for entry in (*job["path"], os.path.abspath("src")) if entry not in sys.path]
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, _MOST_MEMORY)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (most, most))
    confinement, codec = Confinement(), Codec(job["moved"], job["reshaped"], os.getcwd())
    if os.environ.get("DJANGO_SETTINGS_MODULE"):
        with suppress(BaseException), time_limit(_IMPORT_SECONDS):
            importlib.import_module("django").setup()
    # A module that fails or hangs is tried once, and not again for each of its functions.
    imported = set(filter(_can_import, dict.fromkeys(task["path"] for task in job["functions"])))
    tasks = [task for task in job["functions"] if task["path"] in imported]
    _run_tasks(tasks, codec, confinement, output)
    os._exit(0)  # skips the project's exit handlers, and does not wait for its threads


if __name__ == "__main__":
    main()
