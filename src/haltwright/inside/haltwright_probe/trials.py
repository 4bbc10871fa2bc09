"""One function's calls: on given inputs, or on those that a search finds."""

from __future__ import annotations

import base64
import inspect
import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .calls import Caller
from .confinement import Confinement
from .loading import located
from .neighbours import Neighbours
from .seeds import examples, seeds
from .values import Built, Codec, Input, written

_FIRST_SECONDS = 0.05  # an input is kept only if the old code is this quick on it
_LATER_SECONDS = 1
_MOST_INPUTS = 400
# With these, Python says that an input has the wrong type or size, so the outcome means nothing.
_MISFITS = ("TypeError", "AttributeError", "NameError", "UnboundLocalError", "RecursionError")


class Trial:
    def __init__(self, task: dict[str, Any], codec: Codec, guard: Confinement) -> None:
        self._task, self._codec = task, codec
        self._owner, self._raw, self._function = located(task["path"], task["name"])
        self._caller = Caller(self._function, codec, guard)

    def records(self) -> Iterator[dict[str, Any]]:
        if "inputs" not in self._task:
            yield from self._searched()
        for text in self._task.get("inputs", ()):
            outcome = self._caller.outcome(base64.b64decode(text), _LATER_SECONDS)
            yield {"input": text, "outcome": outcome}
            if outcome["kind"] == "endless":
                return

    def _searched(self) -> Iterator[dict[str, Any]]:
        deadline = time.process_time() + self._task.get("seconds", 1)
        seen: set[bytes] = set()
        for call in itertools.islice(self._candidates(), 5 * _MOST_INPUTS):
            if time.process_time() > deadline or len(seen) >= _MOST_INPUTS:
                return
            data = self._stored(call)
            if data and data not in seen:
                seen.add(data)
                outcome = self._caller.outcome(data, _FIRST_SECONDS)
                if _is_meaningful(outcome):
                    text = written(self._task["name"].replace(".__init__", ""), call)
                    yield {
                        "input": base64.b64encode(data).decode(),
                        "call": text,
                        "outcome": outcome,
                    }

    def _candidates(self) -> Iterator[Input]:
        known = list(filter(self._stored, self._recorded()))
        yield from known
        if not known or getattr(self._function, "__annotations__", None):
            guessed = next(filter(self._suits, seeds(self._function, self._receivers(known))), [])
            yield from guessed
            known += guessed
        shorter = [each for call in known for each in self._with_defaults(call)]
        yield from shorter
        yield from Neighbours(known + shorter, self._task["constants"])

    def _recorded(self) -> Iterator[Input]:
        built = itertools.cycle(self._built() or [None])
        for args, kwargs in self._loaded(self._task["recorded"]):
            if args and type(args[0]) is self._owner and self._codec.is_reshaped(args[0]):
                args[0] = next(built) or args[0]
            yield args, kwargs

    def _built(self) -> list[Any]:
        """Instances of the function's class, from recorded calls of its constructor or made up."""
        if not self._owner:
            return []
        calls = self._loaded(self._task["constructed"])
        return [Built(self._owner, call) for call in calls] or examples(self._owner)

    def _receivers(self, known: list[Input]) -> list[Any] | None:
        if not self._owner or self._function is self._owner or isinstance(self._raw, staticmethod):
            return None
        if isinstance(self._raw, classmethod):
            return [self._owner]
        return [args[0] for args, _ in known if args] or self._built()

    def _suits(self, calls: list[Input]) -> bool:
        """Whether the types were guessed well, which shows in the code accepting most values."""
        stored = filter(None, map(self._stored, calls[:4]))
        outcomes = [self._caller.outcome(data, _FIRST_SECONDS) for data in stored]
        kinds = [each["kind"] for each in outcomes if _is_meaningful(each)]
        return len(kinds) > 2 and "returned" in kinds

    def _with_defaults(self, call: Input) -> Iterator[Input]:
        """A recorded call spells out each default, which would hide a change to one."""
        with suppress(TypeError, ValueError):
            listed = inspect.signature(self._function).parameters.values()
            needed = [each for each in listed if each.default is each.empty]
            count = sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in needed)
            kwargs = {each.name: call[1][each.name] for each in needed if each.name in call[1]}
            for size in range(count, len(call[0]) + 1):
                yield call[0][:size], kwargs

    def _loaded(self, texts: list[str]) -> Iterator[Input]:
        for text in texts:
            with suppress(Exception):
                yield self._codec.loads(base64.b64decode(text))

    def _stored(self, call: Input) -> bytes | None:
        try:
            return self._codec.dumps(call)
        except Exception:
            return None


def _is_meaningful(outcome: dict[str, Any]) -> bool:
    if outcome["kind"] == "failed":
        return outcome["result"] not in (*_MISFITS, "MemoryError", "OverflowError")
    return outcome["kind"] in ("returned", "raised")
