"""One function's calls: on given inputs, or on those that a search finds."""

from __future__ import annotations

import base64
import functools
import inspect
import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .calls import Allowance, Caller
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
        self.is_slow_to_make = False  # whether making an instance takes all of a call's time
        self._caller = Caller(self._function, codec, guard)
        self._maker = Caller(lambda _: None, codec, guard)  # it only loads its input

    def records(self) -> Iterator[dict[str, Any]]:
        if "inputs" not in self._task:
            yield from self._searched()
        for text in self._task.get("inputs", ()):
            outcome = self._caller.outcome(base64.b64decode(text), _LATER_SECONDS)
            yield {"input": text, "outcome": outcome}
            if outcome["kind"] == "endless":
                return

    def _searched(self) -> Iterator[dict[str, Any]]:
        allowance = Allowance(self._task["seconds"])
        seen: set[bytes] = set()
        for call in itertools.islice(self._candidates(allowance), 5 * _MOST_INPUTS):
            if not allowance.lasts() or len(seen) >= _MOST_INPUTS:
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

    def _candidates(self, allowance: Allowance) -> Iterator[Input]:
        known = list(filter(self._stored, self._recorded()))
        yield from known
        if not known or getattr(self._function, "__annotations__", None):
            groups = seeds(self._function, self._receivers(known))
            guessed = next((each for each in groups if self._suits(each, allowance)), [])
            yield from guessed
            known += guessed
        shorter = [each for call in known for each in self._with_defaults(call)]
        yield from shorter
        yield from Neighbours(known + shorter, self._task["constants"])

    def _recorded(self) -> Iterator[Input]:
        for turn, (args, kwargs) in enumerate(self._loaded(self._task["recorded"])):
            if args and type(args[0]) is self._owner and self._codec.is_reshaped(args[0]):
                args[0] = self._built[turn % len(self._built)] if self._built else args[0]
            yield args, kwargs

    @functools.cached_property
    def _built(self) -> list[Any]:
        """Instances of the function's class, from recorded calls of its constructor or made up."""
        if not self._owner or self.is_slow_to_make:
            return []
        calls = self._loaded(self._task["constructed"])
        built = [Built(self._owner, call) for call in calls] or examples(self._owner)
        stored = filter(None, (self._stored(([each], {})) for each in built[:2]))
        kinds = {self._maker.outcome(data, _FIRST_SECONDS)["kind"] for data in stored}
        self.is_slow_to_make = kinds == {"endless"}
        return [] if self.is_slow_to_make else built

    def _receivers(self, known: list[Input]) -> list[Any] | None:
        if not self._owner or self._function is self._owner or isinstance(self._raw, staticmethod):
            return None
        if isinstance(self._raw, classmethod):
            return [self._owner]
        return [args[0] for args, _ in known if args] or self._built

    def _suits(self, calls: list[Input], allowance: Allowance) -> bool:
        """Whether the types were guessed well, which shows in the code accepting most values."""
        stored = filter(None, (self._stored(call) for call in calls[:4] if allowance.lasts()))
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
