"""Keeps Python's bytecode from one test run to the next, which can halve a quick suite's time."""

import os
from contextlib import suppress
from pathlib import Path

from haltwright.system import files

FOLDER = "/__pycache__/"
_COARSEST_TIME = 2  # the seconds to which some file systems round
_CLOCK_LAG = 0.05  # a file's time comes from a clock that ticks


def drop_doubtful(folder: Path, rewritten_at: float) -> None:
    """Remove the bytecode that could pass for that of a source file written since this moment.

    Python knows a source by its size and the second in which it was written. So only what was
    compiled in that same second can be mistaken.
    """
    since = (rewritten_at - _CLOCK_LAG) // _COARSEST_TIME * _COARSEST_TIME
    with suppress(FileNotFoundError):
        if folder.stat().st_mtime >= since:
            for entry in os.scandir(folder):
                if entry.stat(follow_symlinks=False).st_mtime >= since:
                    files.remove(Path(entry))
