"""A scripted command agent: it reads its answers from a file, and approves all that it sees."""

import json
import os
import sys
import tomllib
from pathlib import Path

script = tomllib.loads(Path(sys.argv[1]).read_text())
role, phase = os.environ["HALTWRIGHT_ROLE"], script["phases"].get(os.environ["HALTWRIGHT_TASK"])
sys.stdin.read()

if role == "partitioner":
    items = [
        {"id": name, "files": list(each["files"]), "depends": each.get("depends", [])}
        for name, each in script["phases"].items()
    ]
    reply = {"items": items, "conventions": script["conventions"]}
elif role == "explorer":
    reply = {key: list(phase[key]) for key in ("files", "acceptance", "non_goals")}
elif role == "implementer":
    for path, text in phase["files"].items():
        Path(path).write_text(text)
    reply = {"summary": phase["summary"]}
else:
    reply = {"verdict": "approve", "summary": "a scripted approval"}
print(json.dumps(reply | {"usd": 0}))
