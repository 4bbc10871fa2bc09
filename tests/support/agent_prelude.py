"""The start of every scripted agent. A script that does not reply approves, and changes nothing."""

import atexit
import json
import os
import sys
from pathlib import Path

OUTSIDE = Path(__file__).parent
role, task = os.environ["HALTWRIGHT_ROLE"], os.environ["HALTWRIGHT_TASK"]
brief = sys.stdin.read()

with (OUTSIDE / "calls.jsonl").open("a+") as _log:
    _log.seek(0)
    _earlier = [json.loads(line) for line in _log if line.endswith("\n")]
    _model = os.environ["HALTWRIGHT_MODEL"]
    _call = {"role": role, "task": task, "model": _model, "brief": brief, "pid": os.getpid()}
    _log.write(json.dumps(_call) + "\n")
turn = 1 + sum((call["role"], call["task"]) == (role, task) for call in _earlier)

_reply = {"verdict": "approve"}
atexit.register(lambda: print(json.dumps({"usd": 0} | _reply)))


def reply(**keys):
    _reply.clear()
    _reply.update(keys)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def replace(path, old, new):
    write(path, Path(path).read_text().replace(old, new))
