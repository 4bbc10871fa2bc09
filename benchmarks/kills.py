"""`python -m benchmarks.kills [KILLS]`: kill -9 at random instants, across all protocols."""

import contextlib
import io
import random
import sys
import tempfile
from pathlib import Path

from tests.support.kills import KILLED_CAMPAIGNS, disturbed, undisturbed


def measure(protocol: str, wanted: int, folder: Path) -> str:
    expected, seconds = undisturbed(folder / "calm", protocol)
    instants, kills, runs, same = random.Random(protocol), 0, 0, 0
    while kills < wanted:
        result, made = disturbed(folder / str(runs), protocol, instants, seconds, wanted - kills)
        kills, runs, same = kills + made, runs + 1, same + (result == expected)
    return f"{protocol}: {kills} kills in {runs} campaigns, of which {same} ended as if undisturbed"


if __name__ == "__main__":
    total = int(sys.argv[1]) if sys.argv[1:] else 500
    for name in KILLED_CAMPAIGNS:
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
            line = measure(name, total // len(KILLED_CAMPAIGNS), Path(scratch))
        print(line, flush=True)
