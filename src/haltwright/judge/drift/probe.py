"""Calls the old and the new version of each function on the same inputs."""

import json
import math
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import Sightings
from haltwright.judge.drift.functions import Edited, constants, reshaped_classes
from haltwright.judge.drift.runs import PURPOSE
from haltwright.model.text import one_line
from haltwright.source.definitions import Definition
from haltwright.system.secrets import redact
from haltwright.system.tree import Tree

_BATCH = 40  # functions in one process, which keeps its output within bounds
_SECONDS_EACH = 60
# Processor time for finding inputs: the least and the most for a function, and the aim for all.
_LEAST_SEARCH, _MOST_SEARCH, _WHOLE_SEARCH = 0.25, 2, 15

Record = dict[str, Any]  # an `input`, its `outcome`, and the `call` as one would write it


@dataclass(frozen=True)
class Comparison:
    inputs: int  # how many both versions were run on
    counterexample: str = ""


class Probe:
    def __init__(self, meter: Meter, change: Change, seen: Sightings) -> None:
        self._meter, self._change, self._seen = meter, change, seen
        self._reshaped = sorted(reshaped_classes(change))

    def comparisons(self, functions: list[Edited]) -> dict[str, Comparison]:
        batches = (functions[n : n + _BATCH] for n in range(0, len(functions), _BATCH))
        seconds = min(_MOST_SEARCH, max(_LEAST_SEARCH, _WHOLE_SEARCH / max(1, len(functions))))
        return {key: found for batch in batches for key, found in self._compared(batch, seconds)}

    def _compared(
        self, functions: list[Edited], seconds: float
    ) -> Iterator[tuple[str, Comparison]]:
        base, head = self._change.base, self._change.head
        old = self._run(
            base, [_task(it.key, it.old) | self._hints(it, seconds) for it in functions]
        )
        inputs = {key: {"inputs": [each["input"] for each in old[key]]} for key in old}
        tried = [it for it in functions if it.key in inputs]
        new = self._run(head, [_task(it.key, it.new) | inputs[it.key] for it in tried])
        suspects = [it for it in tried if _differing(old[it.key], new[it.key])]
        # The old code runs before and after the new, so a clock or a die cannot pass for a change.
        again = self._run(base, [_task(it.key, it.old) | inputs[it.key] for it in suspects])
        for key in inputs:
            is_steady = key in again and not _differing(old[key], again[key])
            found = _differing(old[key], new[key])
            known = sum(each["outcome"]["kind"] != "unknown" for each in new[key])
            if is_steady:
                yield key, Comparison(known, _worded(*min(found, key=_size)))
            elif known and not found:
                yield key, Comparison(known)

    def _hints(self, it: Edited, seconds: float) -> dict[str, Any]:
        constructor = f"{it.key.rpartition('.')[0]}.__init__"
        return {
            "recorded": self._seen.inputs.get(it.key, []),
            "constructed": self._seen.inputs.get(constructor, []),
            "constants": constants(self._change, it),
            "seconds": seconds,
        }

    def _run(self, tree: Tree, tasks: list[dict[str, Any]]) -> dict[str, list[Record]]:
        records: dict[str, list[Record]] = defaultdict(list)
        if not tasks:
            return records
        seen, workspace = self._seen, self._meter.workspace
        moved = self._moved() if tree is self._change.head else []
        with workspace.checkout(tree.commit, PURPOSE) as worktree:
            path = [str(worktree.project / entry) for entry in seen.path]
            job = {"functions": tasks, "path": path, "moved": moved, "reshaped": self._reshaped}
            (file := worktree.scratch / "job.json").write_text(json.dumps(job))
            command = shlex.join([seen.python, "-m", "haltwright_probe", str(file)])
            env = {"PYTHONHASHSEED": "0"}
            env |= {"DJANGO_SETTINGS_MODULE": seen.settings} if seen.settings else {}
            finished = workspace.shell(
                worktree, command, timeout=_SECONDS_EACH * len(tasks), env=env
            )
        for line in finished.stdout.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                records[record["key"]].append(record)
        return records

    def _moved(self) -> list[list[str]]:
        """Where each class or function that a recorded input may hold has gone."""
        pairs = self._change.moves.places.items()
        return [[*old, *new] for old, new in pairs if old != new]


def _task(key: str, function: Definition | None) -> dict[str, Any]:
    assert function
    return {"key": key, "path": function.path, "name": function.name}


def _differing(old: list[Record], new: list[Record]) -> list[tuple[Record, Record]]:
    pairs = zip(old, new, strict=False)  # a run stops at a call that does not finish
    return [(one, other) for one, other in pairs if _aspect(one["outcome"], other["outcome"])]


def _aspect(old: dict[str, Any], new: dict[str, Any]) -> str:
    """The key of the text that shows how two outcomes differ; nothing if they do not."""
    if new["kind"] == "unknown":
        return ""
    if "result" not in new or not _alike(old["result"], new["result"]):
        return "said"
    if (old["kind"] == "returned") != (new["kind"] == "returned"):
        return "said"
    if old["kind"] != "returned":
        is_reworded = old["kind"] == new["kind"] == "raised" and old["message"] != new["message"]
        return "said" if is_reworded else ""
    if not _alike(old["arguments"], new["arguments"]):
        return "after"
    return "printed" if old["printed"] != new["printed"] else ""


def _alike(one: Any, other: Any) -> bool:
    """Objects are compared on the attributes that both have, and floats within rounding."""
    if one == {} or other == {}:
        return isinstance(one, list | dict) and isinstance(other, list | dict)
    if isinstance(one, dict) and isinstance(other, dict):
        return all(_alike(one[key], other[key]) for key in one.keys() & other.keys())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_alike, one, other))
    if {type(one), type(other)} in ({float}, {float, int}):
        is_nan = math.isnan(one) and math.isnan(other)
        return is_nan or math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return bool(one == other)


def _size(pair: tuple[Record, Record]) -> tuple[bool, int]:
    """The best counterexample is a short one that the old code accepted."""
    return pair[0]["outcome"]["kind"] != "returned", len(pair[0]["call"])


def _worded(old: Record, new: Record) -> str:
    aspect = _aspect(old["outcome"], new["outcome"])
    was, now = (one_line(each["outcome"][aspect], 160) for each in (old, new))
    verb = {"after": "leaves its arguments as ", "printed": "prints "}.get(aspect, "")
    call = one_line(old["call"], 240)
    return redact(f"`{call}` now {verb}{now or 'nothing'}; the old code {verb}{was or 'nothing'}.")
