"""Calls one function many times: on given inputs, or on those that a search finds."""

from __future__ import annotations

import base64
import functools
import inspect
import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import import_file
from .calls import Caller, TimeBudget
from .confinement import Confinement
from .neighbours import Neighbours
from .seeds import examples, seed_groups
from .values import Codec, Input, LazyInstance, format_call

_SEARCH_SECONDS = 0.05  # an input is kept only if the old code is this quick on it
_REPLAY_SECONDS = 1
_MOST_INPUTS = 400
# These say that an input has the wrong type or size, so the outcome means nothing.
_BAD_INPUT_ERRORS = (
    *("TypeError", "AttributeError", "NameError", "UnboundLocalError"),
    *("RecursionError", "MemoryError", "OverflowError"),
)


class Trial:
    def __init__(self, task: dict[str, Any], codec: Codec, confinement: Confinement) -> None:
        self._task, self._codec = task, codec
        self._class, self._member, self._function = _find_function(task["path"], task["name"])
        self.is_slow_to_construct = False  # whether making an instance takes all of a call's time
        self._caller = Caller(self._function, codec, confinement)
        self._loader = Caller(lambda _: None, codec, confinement)  # it only unpickles its input

    def records(self) -> Iterator[dict[str, Any]]:
        return self._replay() if "inputs" in self._task else self._search()

    def _replay(self) -> Iterator[dict[str, Any]]:
        for text in self._task["inputs"]:
            outcome = self._caller.outcome(base64.b64decode(text), _REPLAY_SECONDS)
            yield {"input": text, "outcome": outcome}
            if outcome["kind"] == "endless":
                return

    def _search(self) -> Iterator[dict[str, Any]]:
        budget, name = TimeBudget(self._task["seconds"]), self._task["name"]
        seen: set[bytes] = set()
        for call in itertools.islice(self._candidates(budget), 5 * _MOST_INPUTS):
            if budget.is_spent() or len(seen) >= _MOST_INPUTS:
                return
            data = self._codec.dumps(call)
            if data and data not in seen:
                seen.add(data)
                outcome = self._caller.outcome(data, _SEARCH_SECONDS)
                if _is_meaningful(outcome):
                    text = base64.b64encode(data).decode()
                    written = format_call(name.replace(".__init__", ""), call)
                    yield {"input": text, "call": written, "outcome": outcome}

    def _candidates(self, budget: TimeBudget) -> Iterator[Input]:
        """Recorded inputs, then made-up ones, then both without defaults, then small edits."""
        known = [call for call in self._recorded() if self._codec.dumps(call)]
        yield from known
        if not known or getattr(self._function, "__annotations__", None):
            groups = seed_groups(self._function, self._receivers(known))
            guessed = next((group for group in groups if self._accepts(group, budget)), [])
            yield from guessed
            known += guessed
        shorter = [short for call in known for short in self._without_defaults(call)]
        yield from shorter
        yield from Neighbours(known + shorter, self._task["constants"])

    def _recorded(self) -> Iterator[Input]:
        """The recorded inputs. An instance of a reshaped class is made by its constructor."""
        for index, (args, kwargs) in enumerate(self._unpickle(self._task["recorded"])):
            is_method = args and type(args[0]) is self._class
            if is_method and self._codec.is_reshaped(args[0]) and self._instances:
                args[0] = self._instances[index % len(self._instances)]
            yield args, kwargs

    @functools.cached_property
    def _instances(self) -> list[Any]:
        """Instances of the function's class, from recorded calls of its constructor or made up."""
        if not self._class or self.is_slow_to_construct:
            return []
        calls = self._unpickle(self._task["constructed"])
        instances = [LazyInstance(self._class, call) for call in calls] or examples(self._class)
        pickles = [self._codec.dumps(([instance], {})) for instance in instances[:2]]
        kinds = {self._loader.outcome(data, _SEARCH_SECONDS)["kind"] for data in pickles if data}
        self.is_slow_to_construct = kinds == {"endless"}
        return [] if self.is_slow_to_construct else instances

    def _receivers(self, known: list[Input]) -> list[Any] | None:
        """Values for `self` or `cls`; None if the function takes neither."""
        is_constructor = self._function is self._class
        if not self._class or is_constructor or isinstance(self._member, staticmethod):
            return None
        if isinstance(self._member, classmethod):
            return [self._class]
        return [args[0] for args, _ in known if args] or self._instances

    def _accepts(self, calls: list[Input], budget: TimeBudget) -> bool:
        """Whether the function takes most of these, which shows that the types were guessed."""
        pickles = (self._codec.dumps(call) for call in calls[:4] if not budget.is_spent())
        outcomes = [self._caller.outcome(data, _SEARCH_SECONDS) for data in pickles if data]
        kinds = [outcome["kind"] for outcome in outcomes if _is_meaningful(outcome)]
        return len(kinds) > 2 and "returned" in kinds

    def _without_defaults(self, call: Input) -> Iterator[Input]:
        """Shorter forms of a call. A recorded one passes each default, hiding a change to it."""
        args, kwargs = call
        with suppress(TypeError, ValueError):
            parameters = inspect.signature(self._function).parameters
            required = {
                name: parameter.kind
                for name, parameter in parameters.items()
                if parameter.default is parameter.empty
            }
            least = sum(
                kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in required.values()
            )
            for size in range(least, len(args) + 1):
                yield args[:size], {name: kwargs[name] for name in required if name in kwargs}

    def _unpickle(self, texts: list[str]) -> Iterator[Input]:
        for text in texts:
            with suppress(Exception):
                yield self._codec.loads(base64.b64decode(text))


def _find_function(path: str, name: str) -> tuple[Any, Any, Any]:
    """A function's class if it has one, the function as that stores it, and what to call."""
    *class_names, last = name.split(".")
    holder = functools.reduce(getattr, class_names, import_file(path))
    member = vars(holder).get(last) or vars(holder)[f"_{holder.__name__}{last}"]  # name mangling
    # Static and class methods, properties and cached properties each wrap their function.
    wrapped = (getattr(member, attribute, None) for attribute in ("__func__", "fget", "func"))
    function = next((inner for inner in wrapped if inner), member)
    if not inspect.isfunction(inspect.unwrap(function)):
        raise TypeError(f"a decorator has made {name} into something else")
    return holder if class_names else None, member, holder if last == "__init__" else function


def _is_meaningful(outcome: dict[str, Any]) -> bool:
    if outcome["kind"] == "failed":
        return outcome["result"] not in _BAD_INPUT_ERRORS
    return outcome["kind"] in ("returned", "raised")
