"""Inputs that differ a little from known ones, since a boundary is seldom far from an example."""

from __future__ import annotations

import copy
import decimal
import inspect
import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .values import Built, Input

_DEEPEST = 5
_MOST_PARTS = 100


class Neighbours:
    """`constants` are the literals of the old and the new code, and the limits that they test."""

    def __init__(self, known: list[Input], constants: list[Any]) -> None:
        self._known = known
        self._random = random.Random(0)
        self._numbers = [each for each in constants if isinstance(each, (int, float))]
        self._texts = [each for each in constants if isinstance(each, str)]
        self._seen: list[Any] = []  # the known values of the argument that is being edited
        self._parts: list[Any] = []  # of the input that is being edited

    def __iter__(self) -> Iterator[Input]:
        while any(args or kwargs for args, kwargs in self._known):
            call = self._random.choice(self._known)
            with suppress(Exception):  # a project's own objects may refuse to be copied or edited
                call = self._edited(call)
            yield call

    def _edited(self, call: Input) -> Input:
        args, kwargs = copy.deepcopy(call)
        values = [*args, *kwargs.values()]
        self._parts = _parts(values)
        for _ in range(self._random.choice((1, 1, 1, 2, 3))):
            place = self._random.randrange(len(values))
            rows = ([*each[0], *each[1].values()] for each in self._known)
            self._seen = [row[place] for row in rows if place < len(row)]
            values[place] = self._argument(values[place], values)
        return values[: len(args)], dict(zip(kwargs, values[len(args) :]))

    def _another(self, like: Any) -> Any:
        """A part of the same input that has the same type."""
        return self._random.choice([it for it in self._parts if type(it) is type(like)] or [like])

    def _argument(self, value: Any, beside: list[Any]) -> Any:
        """What every known value of the argument has in common may be required, so it is kept."""
        if self._random.random() < 0.15:
            return copy.deepcopy(self._random.choice(self._seen))
        near = self._near(value, beside, 0)
        if type(near) is list and all(map(_is_sorted, self._seen)) and _is_telling(self._seen):
            return sorted(near) if _is_sortable(near) else value
        return near

    def _near(self, value: Any, beside: list[Any], depth: int) -> Any:
        if depth > _DEEPEST or value is None:
            return value
        if isinstance(value, bool):
            return not value
        if not isinstance(value, (list, dict)) and self._random.random() < 0.15:
            return self._another(value)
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
        constant = pick([*self._texts[:20], self._another(value)[:8]])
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
        if type(value) is list and (not items or self._random.random() < 0.1):
            return items + self._fresh_items(items)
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

    def _fresh_items(self, items: list[Any]) -> list[Any]:
        """Like the others. A list that was never seen to hold much may be meant for anything."""
        known = items or [item for each in self._seen if type(each) is list for item in each]
        is_unknown = max((len(each) for each in self._seen if type(each) is list), default=0) < 2
        pool = [*known, *([1, 2, 3, *self._texts] if is_unknown or not items else [])]
        return copy.deepcopy(self._random.choices(pool, k=self._random.randint(1, 3)))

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
        public = [name for name in _attributes(value) if not name.startswith("_")]
        # An object that a copy hands back, such as a member of an enum, is shared with the code.
        if not public or copy.copy(value) is value:
            return value
        state = vars(value)
        links = [name for name in public if type(state[name]) is type(value)]
        name = self._random.choice(public + 3 * links)
        if name in links and self._random.random() < 0.3:
            state[name] = None
        elif state[name] == [] and self._random.random() < 0.5:
            state[name] = [self._another(value)]
        else:
            state[name] = self._near(state[name], beside, depth + 1)
        return value


def _attributes(value: Any) -> dict[str, Any]:
    return {} if callable(value) or inspect.ismodule(value) else getattr(value, "__dict__", {})


def _parts(values: list[Any]) -> list[Any]:
    """The values and what they hold, breadth first."""
    found = list(values)
    for value in found:
        if len(found) > _MOST_PARTS:
            break
        if isinstance(value, (list, tuple, dict)):
            found += list(value)[:_MOST_PARTS]
        elif not isinstance(value, Built):
            found += _attributes(value).values()
    return found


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
