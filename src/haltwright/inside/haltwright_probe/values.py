"""Carries inputs from the old code to the new, and turns results into plain data."""

from __future__ import annotations

import copy
import enum
import io
import itertools
import pickle
import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, Dict, List, Tuple

from .loading import module_at

Input = Tuple[List[Any], Dict[str, Any]]

_MOST_PARTS = 1500  # of one result
_MOST_ITEMS = 200  # of an iterator, which may be endless
_DEEPEST = 40
_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}")


class Built:
    """An object that each side makes with its own constructor."""

    def __init__(self, kind: type, call: Input) -> None:
        self.kind, self.call = kind, call

    def __reduce__(self) -> tuple[Any, ...]:
        return build, (self.kind, *self.call)

    def __deepcopy__(self, memo: object) -> Built:
        return Built(self.kind, copy.deepcopy(self.call))

    def __repr__(self) -> str:
        return written(self.kind.__name__, self.call)


def build(kind: type, args: list[Any], kwargs: dict[str, Any]) -> object:
    return kind(*args, **kwargs)


def written(name: str, call: Input) -> str:
    parts = [*map(shown, call[0]), *(f"{key}={shown(value)}" for key, value in call[1].items())]
    return f"{name}({', '.join(parts)})"


def _has_repr(value: object) -> bool:
    return any("__repr__" in vars(kind) for kind in type(value).__mro__[:-1])


def shown(value: object) -> str:
    try:
        if not _has_repr(value) and hasattr(value, "__dict__"):
            return f"<{type(value).__name__} {vars(value)!r}>"[:300]
        return _ADDRESS.sub("0x", repr(value))[:300]
    except Exception:
        return f"<{type(value).__name__}>"


class Codec:
    """`moved` has each old path and name with the new ones; `reshaped`, classes with new fields."""

    def __init__(self, moved: list[list[str]], reshaped: list[str], root: str) -> None:
        self._moved, self._reshaped, self._root = moved, set(reshaped), root
        self._old_names = {new: old for _, old, _, new in moved}
        self._parts = 0

    def is_reshaped(self, value: object) -> bool:
        return any(self.name(kind) in self._reshaped for kind in type(value).__mro__)

    def name(self, kind: type) -> str:
        return self._old_names.get(kind.__qualname__, kind.__qualname__)

    def dumps(self, call: Input) -> bytes:
        """An object that was stored by the old class would not suit a reshaped one."""
        is_reshaped = self.is_reshaped

        class Pickler(pickle.Pickler):
            def reducer_override(self, value: object) -> Any:
                if is_reshaped(value):
                    raise pickle.PicklingError
                return NotImplemented

        Pickler(stream := io.BytesIO(), 4).dump(call)
        return stream.getvalue()

    def loads(self, data: bytes) -> Input:
        moved = self._moved

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                stem = "/" + module.replace(".", "/")
                for old_path, old, path, new in moved:
                    if old == name and f"/{old_path}".endswith(
                        (f"{stem}.py", f"{stem}/__init__.py")
                    ):
                        return super().find_class(module_at(path).__name__, new)
                return super().find_class(module, name)

        call: Input = Unpickler(io.BytesIO(data)).load()
        return call

    def text(self, text: str) -> str:
        return _ADDRESS.sub("0x", text.replace(self._root, "."))[:2000]

    def plain(self, value: object) -> Any:
        """JSON in which a list is `[type, *items]`, and a dict holds an object's attributes."""
        self._parts = 0
        return self._plain(value, ())

    def _plain(self, value: Any, around: tuple[int, ...]) -> Any:
        self._parts += 1
        if isinstance(value, enum.Enum):
            return [self.name(type(value)), self._plain(value.value, around)]
        if isinstance(value, str):
            return self.text(value)
        if value is None or isinstance(value, (int, float)):
            return hex(value)[:2000] if isinstance(value, int) and abs(value) > 2**900 else value
        if id(value) in around or len(around) > _DEEPEST or self._parts > _MOST_PARTS:
            return {}  # equal to any object
        return self._compound(value, (*around, id(value)))

    def _compound(self, value: Any, around: tuple[int, ...]) -> Any:
        def each(items: Any) -> list[Any]:
            return [self._plain(item, around) for item in itertools.islice(items, _MOST_ITEMS)]

        if isinstance(value, Mapping):
            return ["dict", *each(sorted(value.items(), key=lambda item: shown(item[0])))]
        if isinstance(value, (set, frozenset)):
            return ["set", *each(sorted(value, key=shown))]
        for kind in (list, tuple, deque):
            if isinstance(value, kind):
                return [kind.__name__, len(value), *each(value)]
        if isinstance(value, Iterator) and len(around) == 1:  # a deeper one is somebody's state
            return ["iterator", *each(value)]
        if callable(value) or isinstance(value, (Iterator, type(io))):
            return {}
        slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
        state = {name: getattr(value, name) for name in slots if hasattr(value, name)}
        state.update(getattr(value, "__dict__", {}))
        if not state and _has_repr(value):
            return [self.name(type(value)), self.text(repr(value))]
        hidden = "_" if self.is_reshaped(value) else "__"
        fields = {
            k: self._plain(v, around) for k, v in sorted(state.items()) if not k.startswith(hidden)
        }
        return {"": self.name(type(value)), **fields}
