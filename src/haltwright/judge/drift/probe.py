"""Runs `inside/haltwright_probe` on both trees, and compares the outcomes of the same calls."""

import json
import math
import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.call_recording import Recording
from haltwright.judge.drift.functions import EditedFunction, constants, reshaped_classes
from haltwright.model.text import one_line
from haltwright.system.secrets import redact
from haltwright.system.tree import Tree

_BATCH = 40  # functions in one process, which keeps its output within bounds
_TIMEOUT_PER_FUNCTION = 60
# Processor seconds for finding inputs: the least and the most for a function, and the aim for all.
_LEAST_SEARCH, _MOST_SEARCH, _WHOLE_SEARCH = 0.25, 2, 15

Json = dict[str, Any]
Record = Json  # a pickled `input`, its `outcome`, and the `call` as one would write it


@dataclass(frozen=True)
class Comparison:
    inputs: int  # how many both versions were run on
    counterexample: str = ""


class Probe:
    def __init__(self, meter: Meter, change: Change, recording: Recording) -> None:
        self._workspace, self._change, self._recording = meter.workspace, change, recording
        self._reshaped = sorted(reshaped_classes(change))

    def compare(self, functions: list[EditedFunction]) -> dict[str, Comparison]:
        """By function key. One that cannot be called, or differs from itself, is left out."""
        seconds = min(_MOST_SEARCH, max(_LEAST_SEARCH, _WHOLE_SEARCH / max(1, len(functions))))
        comparisons: dict[str, Comparison] = {}
        for start in range(0, len(functions), _BATCH):
            comparisons |= self._compare_batch(functions[start : start + _BATCH], seconds)
        return comparisons

    def _compare_batch(
        self, functions: list[EditedFunction], seconds: float
    ) -> dict[str, Comparison]:
        base, head = self._change.base, self._change.head
        searches = {function: self._search_options(function, seconds) for function in functions}
        old = self._run(base, searches)
        replays = {
            function: {"inputs": [record["input"] for record in old[function.key]]}
            for function in functions
            if function.key in old
        }
        new = self._run(head, replays)
        mismatches = {key: _mismatches(old[key], new[key]) for key in old}
        # The old code runs again after the new, so that time or chance is not taken for a change.
        suspects = [function for function in replays if mismatches[function.key]]
        again = self._run(base, {function: replays[function] for function in suspects})
        comparisons = {}
        for key, pairs in mismatches.items():
            inputs = sum(record["outcome"]["kind"] != "unknown" for record in new[key])
            if key in again and not _mismatches(old[key], again[key]):
                comparisons[key] = Comparison(inputs, _describe(*min(pairs, key=_simplest_first)))
            elif inputs and not pairs:
                comparisons[key] = Comparison(inputs)
        return comparisons

    def _search_options(self, function: EditedFunction, seconds: float) -> Json:
        return {
            "recorded": self._recording.inputs.get(function.key, []),
            "constructed": self._recording.inputs.get(function.constructor_key, []),
            "constants": constants(self._change, function),
            "seconds": seconds,
        }

    def _run(self, tree: Tree, options: dict[EditedFunction, Json]) -> dict[str, list[Record]]:
        """Call one tree's version of each function, and return the records by function key."""
        records: dict[str, list[Record]] = defaultdict(list)
        if not options:
            return records
        recording, is_head = self._recording, tree is self._change.head
        tasks = []
        for function, own in options.items():
            version = function.new if is_head else function.versions[0]
            tasks.append({"key": function.key, "path": version.path, "name": version.name, **own})
        # A recorded input may hold a class or function that has since moved.
        places = self._change.moves.places if is_head else {}
        moved = [[*old, *new] for old, new in places.items() if old != new]
        env = {"PYTHONHASHSEED": "0"}
        if recording.django_settings:
            env["DJANGO_SETTINGS_MODULE"] = recording.django_settings
        with self._workspace.checkout(tree.commit, "checks") as worktree:
            path = [str(worktree.project / entry) for entry in recording.sys_path]
            job = {"functions": tasks, "path": path, "moved": moved, "reshaped": self._reshaped}
            job_file = worktree.scratch / "job.json"
            job_file.write_text(json.dumps(job))
            command = shlex.join([recording.python, "-m", "haltwright_probe", str(job_file)])
            timeout = _TIMEOUT_PER_FUNCTION * len(tasks)
            finished = self._workspace.shell(worktree, command, timeout=timeout, env=env)
        for line in finished.stdout.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                records[record["key"]].append(record)
        return records


def _mismatches(old: list[Record], new: list[Record]) -> list[tuple[Record, Record]]:
    pairs = zip(old, new, strict=False)  # a run stops at a call that does not finish
    return [(was, now) for was, now in pairs if _differing_field(was["outcome"], now["outcome"])]


def _differing_field(old: Json, new: Json) -> str:
    """The field whose text shows how two outcomes differ; empty if they do not."""
    if new["kind"] == "unknown":
        return ""
    if "result" not in new or not _are_equal(old["result"], new["result"]):
        return "summary"
    if (old["kind"] == "returned") != (new["kind"] == "returned"):
        return "summary"
    if old["kind"] != "returned":
        is_reworded = old["kind"] == new["kind"] == "raised" and old["message"] != new["message"]
        return "summary" if is_reworded else ""
    if not _are_equal(old["arguments"], new["arguments"]):
        return "after"
    return "printed" if old["printed"] != new["printed"] else ""


def _are_equal(old: Any, new: Any) -> bool:
    """Compare objects on the attributes that both have, and floats within rounding."""
    if old == {} or new == {}:  # the probe writes this for an object that it did not look into
        return isinstance(old, list | dict) and isinstance(new, list | dict)
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_are_equal(old[key], new[key]) for key in old.keys() & new.keys())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_are_equal, old, new))
    if {type(old), type(new)} in ({float}, {float, int}):
        are_nan = math.isnan(old) and math.isnan(new)
        return are_nan or math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)
    return bool(old == new)


def _simplest_first(pair: tuple[Record, Record]) -> tuple[bool, int]:
    """The best counterexample is a short one that the old code accepted."""
    old, _ = pair
    return old["outcome"]["kind"] != "returned", len(old["call"])


def _describe(old: Record, new: Record) -> str:
    field = _differing_field(old["outcome"], new["outcome"])
    was, now = (one_line(record["outcome"][field], 160) or "nothing" for record in (old, new))
    verb = {"after": "leaves its arguments as ", "printed": "prints "}.get(field, "")
    return redact(f"`{one_line(old['call'], 240)}` now {verb}{now}; the old code {verb}{was}.")
