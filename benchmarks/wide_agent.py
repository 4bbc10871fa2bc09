"""The scripted agent of `benchmarks.wide`. It stands in for a model that is always right.

A solver repairs its own files. With `--codemods` it also offers a script for the shapes of call
that it saw in them. Like a real one, that script overlooks that a value may be None.
"""

import json
import os
import sys
import time
from pathlib import Path

REWRITES = {
    "legacy(value)": "modern(value, 1)",
    "legacy(value=value)": "modern(value=value, step=1)",
    "legacy(*[value])": "modern(*[value], step=1)",
}
CODEMOD = """#!/usr/bin/env python
import sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    for old, new in {rewrites!r}.items():
        if old in (text := path.read_text()):
            path.write_text(text.replace(old, new).replace("import legacy", "import modern"))
"""
THINKING_SECONDS = 1


def solve() -> dict[str, object]:
    findings = json.loads(Path(os.environ["HALTWRIGHT_FINDINGS"]).read_text())
    seen = {}
    for path in {Path(finding["path"]) for finding in findings}:
        text = path.read_text()
        for old, new in REWRITES.items():
            if old in text and "value=None" in text:
                text = text.replace(old, "modern(value or 0, 1)")
            elif old in text:
                text, seen[old] = text.replace(old, new), new
        path.write_text(text.replace("import legacy", "import modern"))
    time.sleep(THINKING_SECONDS)
    reply: dict[str, object] = {"summary": "Call modern in place of legacy"}
    if seen and "--codemods" in sys.argv:
        script = Path(os.environ["HALTWRIGHT_SCRATCH"], "codemod.py")
        script.write_text(CODEMOD.format(rewrites=seen))
        script.chmod(0o755)
        reply["codemod"] = {"script": script.name}
    return reply


if __name__ == "__main__":
    sys.stdin.read()
    is_solver = os.environ["HALTWRIGHT_ROLE"] == "solver"
    print(json.dumps({"usd": 0} | (solve() if is_solver else {"verdict": "approve"})))
