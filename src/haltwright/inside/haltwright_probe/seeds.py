"""First inputs for a function that nothing was seen to call, from its hints and defaults."""

from __future__ import annotations

import collections.abc
import datetime
import decimal
import enum
import inspect
import itertools
import pathlib
import sys
import types
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Callable

from .values import Built, Input

_PLAIN: dict[object, list[Any]] = {
    int: [3, 0, 1, 7, 100, -1, -7],
    float: [2.5, 0.0, 1.0, 0.125, 19.99, 100.0, -2.5],
    bool: [True, False],
    str: ["ab", "", "Hello, World", " a  b ", "12", "\u00c9\u00df"],
    bytes: [b"ab", b""],
    type(None): [None],
    decimal.Decimal: [decimal.Decimal(text) for text in ("2.5", "0", "19.99", "0.125", "-1")],
    datetime.date: [datetime.date(2024, 2, 29), datetime.date(2023, 12, 31)],
    datetime.datetime: [datetime.datetime(2024, 2, 29, 12), datetime.datetime(2023, 12, 31)],
    datetime.timedelta: [datetime.timedelta(seconds=90), datetime.timedelta(0)],
    pathlib.Path: [pathlib.Path("a/b.txt"), pathlib.Path("a")],
}
_GUESSES = (int, typing.List[int], str, typing.List[str], typing.Dict[str, int])
_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
_DEEPEST = 3
_MOST_GUESSES = 60
_MOST_SEEDS = 14


def seeds(
    function: Callable[..., Any], first: list[Any] | None, depth: int = 0
) -> Iterator[list[Input]]:
    """One group of inputs for each guess at the types. `first` holds values for `self` or `cls`."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return
    listed = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    choices = [_choices(function, each, depth) for each in listed]
    if first is not None and listed:
        choices[0] = [first]
    guesses = itertools.islice(itertools.product(*(range(len(each)) for each in choices)), 4000)
    for guess in sorted(guesses, key=lambda it: (len(set(it)), sum(it)))[:_MOST_GUESSES]:
        pools = [each[index] for each, index in zip(choices, guess)]
        if all(pools):
            yield [_input(listed, pools, turn) for turn in range(_MOST_SEEDS)]


def _input(listed: list[inspect.Parameter], pools: list[list[Any]], turn: int) -> Input:
    # Each parameter goes through its values at its own pace, so that they meet in many ways.
    values = [pool[(turn + place * (turn // 3)) % len(pool)] for place, pool in enumerate(pools)]
    pairs = list(zip(listed, values))
    kwargs = {each.name: value for each, value in pairs if each.kind == each.KEYWORD_ONLY}
    return [value for each, value in pairs if each.name not in kwargs], kwargs


def _choices(function: Any, parameter: inspect.Parameter, depth: int) -> list[list[Any]]:
    default = [] if parameter.default is parameter.empty else [parameter.default]
    hint = parameter.annotation
    if isinstance(hint, str):
        module = sys.modules.get(function.__module__)
        with suppress(Exception):
            hint = eval(hint, vars(module))
    if hint is not parameter.empty and (known := examples(hint, depth)):
        return [known + default]
    if default:
        return [default + (_PLAIN.get(type(default[0]), []))]
    return [examples(guess, depth) for guess in _GUESSES]


def examples(hint: Any, depth: int = 0) -> list[Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in _UNIONS:
        groups = itertools.zip_longest(*(examples(each, depth) for each in inner), fillvalue=...)
        return [value for group in groups for value in group if value is not ...]
    if origin is typing.Literal:
        return list(inner)
    if not isinstance(origin, type) or origin is object or origin is Any or depth > _DEEPEST:
        return []
    if origin in _PLAIN or issubclass(origin, enum.Enum):
        return _PLAIN.get(origin) or list(typing.cast(Any, origin))
    if origin.__module__ in ("builtins", "collections.abc"):
        return _containers(origin, [examples(each, depth + 1) for each in inner if each is not ...])
    return [
        Built(origin, call)
        for group in itertools.islice(seeds(origin, None, depth + 1), 1)
        for call in group
    ]


def _containers(kind: type, inner: list[list[Any]]) -> list[Any]:
    inner = [values or _PLAIN[int] for values in inner]
    if issubclass(kind, collections.abc.Mapping):
        keys, values = inner if len(inner) == 2 else (_PLAIN[str], _PLAIN[int])
        return [dict(zip(keys[:size], values)) for size in (3, 0, 1)]
    if kind is tuple and len(inner) > 1:
        return list(zip(*inner))
    makers = [each for each in (list, tuple, set, frozenset) if issubclass(each, kind)]
    items = inner[0] if inner else _PLAIN[int]
    lists = [items[:4], [], items[:1], items[2:3] + items[:3] + items[:1], items[::-1]]
    return [makers[0](each) for each in lists] if makers else []
