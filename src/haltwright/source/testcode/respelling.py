"""One spelling for Python that a linter has, or has not yet, fixed: the one with every fix."""

import functools
import subprocess

from ruff import find_ruff_bin

from haltwright.source.syntax import Source

_RULES = "UP,SIM,C4,PIE,RET,B,E7,F5,F6,F841,PERF,PL,FURB,RUF,FLY"
_FIX = ("check", "--isolated", "--no-cache", "--fix-only", "--unsafe-fixes", "--ignore-noqa")


@functools.lru_cache(maxsize=128)
def respelt(source: Source) -> Source:
    if source.language.name != "python":
        return source
    command = [find_ruff_bin(), *_FIX, f"--select={_RULES}", "--target-version=py312", "-"]
    fixed = subprocess.run(command, input=source.text.encode(), capture_output=True)
    return source if fixed.returncode or not fixed.stdout else Source(fixed.stdout, source.language)
