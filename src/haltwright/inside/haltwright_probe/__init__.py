"""Calls a project's functions on recorded and generated inputs, in a confined process."""

import importlib
import os
import sys
from types import ModuleType


def import_file(path: str) -> ModuleType:
    """Import a file under the name by which the project itself would import it."""
    parts = os.path.abspath(path)[: -len(".py")].split(os.sep)
    start = len(parts) - 1  # where the module's name begins
    while os.path.isfile(os.sep.join([*parts[:start], "__init__.py"])):
        start -= 1
    roots = set(map(os.path.abspath, sys.path))
    if os.sep.join(parts[:start]) not in roots:  # a namespace package, or a script
        sys.path.append(os.sep.join(parts[:start]))
        for outer in range(start, len(os.getcwd().split(os.sep)) - 1, -1):
            if os.sep.join(parts[:outer]) in roots and all(map(str.isidentifier, parts[outer:])):
                start = outer
                break
    module = importlib.import_module(".".join(part for part in parts[start:] if part != "__init__"))
    if not os.path.samefile(module.__file__ or "", path):
        raise ImportError(f"{module.__name__} is not {path}")
    return module
