"""A scripted agent, which stands in for a model: it plays back the edits and replies in a file."""

import json
import os
import sys
import tomllib
from pathlib import Path

script = tomllib.loads(Path(sys.argv[1]).read_text())
part = script.get(os.environ["HALTWRIGHT_TASK"], {}).get(os.environ["HALTWRIGHT_ROLE"], {})
for path, old, new in part.get("edits", []):
    Path(path).write_text(Path(path).read_text().replace(old, new))

if os.environ["HALTWRIGHT_ROLE"] == "resolver":  # keeps both sides
    lines = Path("CHANGES.md").read_text().splitlines(keepends=True)
    Path("CHANGES.md").write_text("".join(line for line in lines if line[0] not in "<=>"))
print(json.dumps(part.get("reply", {"verdict": "approve"})))
