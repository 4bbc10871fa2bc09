"""Finds a function by its file and its name."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from typing import Any, Callable


def module_at(path: str) -> Any:
    """The module of a file, under the name by which the project itself would import it."""
    parts = os.path.abspath(path)[: -len(".py")].split(os.sep)
    start = len(parts) - 1
    while os.path.isfile(os.sep.join([*parts[:start], "__init__.py"])):
        start -= 1
    roots = set(map(os.path.abspath, sys.path))
    if os.sep.join(parts[:start]) not in roots:  # a namespace package, or a script
        inside = range(start, len(os.getcwd().split(os.sep)) - 1, -1)
        named = (n for n in inside if all(part.isidentifier() for part in parts[n:]))
        found = next((n for n in named if os.sep.join(parts[:n]) in roots), start)
        sys.path.append(os.sep.join(parts[:start]))
        start = found
    module = importlib.import_module(".".join(part for part in parts[start:] if part != "__init__"))
    if not os.path.samefile(module.__file__ or "", path):
        raise ImportError(f"{module.__name__} is not {path}")
    return module


def located(path: str, name: str) -> tuple[Any, Any, Callable[..., Any]]:
    """A function's class, the function as that holds it, and what to call."""
    *outer, last = name.split(".")
    holder = module_at(path)
    for each in outer:
        holder = getattr(holder, each)
    raw = vars(holder).get(last) or vars(holder)[f"_{holder.__name__}{last}"]
    wrapped = (getattr(raw, key, None) for key in ("__func__", "fget", "func"))
    function = next(filter(None, wrapped), raw)
    if not inspect.isfunction(inspect.unwrap(function)):
        raise TypeError(f"a decorator has made {name} into something else")
    return holder if outer else None, raw, holder if last == "__init__" else function
