"""Inputs that differ a little from known ones, since a boundary is seldom far from an example."""

from __future__ import annotations

import copy
import decimal
import random
from collections.abc import Iterator
from typing import Any

from .values import Built, Input

_DEEPEST = 5


class Neighbours:
    """`constants` are the literals of the old and the new code, and the limits that they test."""

    def __init__(self, known: list[Input], constants: list[Any]) -> None:
        self._known = known
        self._random = random.Random(0)
        self._numbers = [each for each in constants if isinstance(each, (int, float))]
        self._texts = [each for each in constants if isinstance(each, str)]
        self._seen: list[Any] = []

    def __iter__(self) -> Iterator[Input]:
        while self._known:
            args, kwargs = self._random.choice(self._known)
            values = [*args, *kwargs.values()]
            if not values:
                return
            for _ in range(self._random.choice((1, 1, 1, 2, 3))):
                place = self._random.randrange(len(values))
                rows = ([*each[0], *each[1].values()] for each in self._known)
                self._seen = [row[place] for row in rows if place < len(row)]
                values[place] = self._argument(values[place], values)
            yield values[: len(args)], dict(zip(kwargs, values[len(args) :]))

    def _argument(self, value: Any, beside: list[Any]) -> Any:
        """What every known value of the argument has in common may be required, so it is kept."""
        if self._random.random() < 0.15:
            return self._random.choice(self._seen)
        near = self._near(value, beside, 0)
        if type(near) is list and all(map(_is_sorted, self._seen)) and _is_telling(self._seen):
            return sorted(near) if _is_sortable(near) else value
        return near

    def _near(self, value: Any, beside: list[Any], depth: int) -> Any:
        if depth > _DEEPEST or value is None:
            return value
        if isinstance(value, bool):
            return not value
        if type(value) in (int, float, decimal.Decimal):
            return self._number(value, beside)
        if type(value) is str:
            return self._text(value)
        if type(value) in (list, tuple, set, frozenset, bytes):
            return self._collection(value, beside, depth)
        if isinstance(value, dict):
            return self._mapping(value, beside, depth)
        return self._object(value, beside, depth)

    def _number(self, value: Any, beside: list[Any]) -> Any:
        around = [item for each in beside for item in _numbers_in(each)]
        groups = [[value + 1, value - 1, value * 2, value // 2, value + 2], [0, 1, 2, 3]]
        groups += [] if type(value) is int else [[value / 2, value / 8, value / 3]]
        groups += filter(None, [self._numbers, self._numbers, around])
        near = self._random.choice(self._random.choice(groups))
        is_signed = any(each < 0 for each in (*self._numbers, *around, value))
        near = near if is_signed else abs(near)
        return type(value)(str(near) if isinstance(value, decimal.Decimal) else near)

    def _text(self, value: str) -> str:
        pick = self._random.choice
        start = self._random.randint(0, len(value))
        before, after = value[:start], value[start:]
        constant = pick(self._texts or [value])
        return pick(
            [
                *(before + after[1:], before + pick(value or "a") + after, before, after),
                *(before + pick(value or "a") + after[1:], value[::-1], value + value, ""),
                *(constant, before + constant + after, value + constant, constant + value),
                *(value.upper(), value.title(), f" {value} ", f"{before} {after}"),
            ]
        )

    def _collection(self, value: Any, beside: list[Any], depth: int) -> Any:
        items = list(value)
        if not items:
            return value
        one, other = (self._random.randrange(len(items)) for _ in range(2))
        # A tuple is usually a record, whose length is part of its type.
        way = 0 if type(value) is tuple else self._random.randrange(type(value) is bytes, 9)
        if way in (0, 1, 2) and type(value) is not bytes:
            items[one] = self._near(items[one], [*beside, value], depth + 1)
        elif way == 3:
            items.insert(other, items[one])
        elif way == 4:
            items[one], items[other] = items[other], items[one]
        elif way == 5:
            del items[one]
        else:
            items = self._random.choice([items[::-1], items[:one], items[one:], [items[one]]])
        return type(value)(items)

    def _mapping(self, value: Any, beside: list[Any], depth: int) -> Any:
        near = copy.copy(value)
        if near:
            key = self._random.choice(list(near))
            if self._random.random() < 0.2:
                del near[key]
            else:
                near[key] = self._near(near[key], beside, depth + 1)
        return near

    def _object(self, value: Any, beside: list[Any], depth: int) -> Any:
        if isinstance(value, Built):
            args = self._near(tuple(value.call[0]), beside, depth + 1)
            return Built(value.kind, (list(args), value.call[1]))
        public = [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
        if not public or callable(value) or (near := copy.copy(value)) is value:
            return value
        name = self._random.choice(public)
        vars(near)[name] = self._near(vars(near)[name], beside, depth + 1)
        return near


def _numbers_in(value: Any) -> list[Any]:
    """A number itself; of a list, its numbers and the end of its range of indexes."""
    if type(value) in (list, tuple):
        return [len(value), *(each for each in value[:20] if type(each) in (int, float))]
    return [value] if type(value) in (int, float) else []


def _is_sortable(value: Any) -> bool:
    kinds = set(map(type, value)) if type(value) is list else {object}
    return kinds <= {int, float} or kinds == {str}


def _is_sorted(value: Any) -> bool:
    return _is_sortable(value) and value == sorted(value)


def _is_telling(lists: list[list[Any]]) -> bool:
    """Whether there is too much order for it to be chance, or one lazy example."""
    return len({tuple(each) for each in lists if len(each) > 2}) > 1
