"""Loaded by every Python that a check or an agent starts, through `PYTHONPATH`.

It installs the import guard, attaches our reporters to pytest and unittest when they are imported,
and then runs the `sitecustomize` that it shadows.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # importing `typing` would slow down the start of every process
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))


def _is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def _find_unhooked(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """What the interpreter would import without the finders of this module."""
    for finder in sys.meta_path:
        if not isinstance(finder, (ImportGuard, ReporterHook)) and hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path, None)
            if spec is not None:
                return spec
    return None


class ImportGuard:
    """Sends every import that would come from the user's checkout to the worktree instead.

    An editable install points at the checkout, so without this the tests would pass whatever a
    change did.
    """

    def __init__(self, checkout: str, worktree: str, project: str) -> None:
        self._checkout = checkout + os.sep
        self._worktree = worktree + os.sep
        self._sources = os.path.join(project, "src")
        # An interpreter or environment may itself live inside the checkout.
        roots = (os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix))
        self._environment = tuple(root for root in roots if not self._checkout.startswith(root))

    def in_worktree(self, path: str) -> str:
        """The worktree's counterpart of a path in the checkout; any other path as it is."""
        real = os.path.realpath(path) + os.sep
        if not real.startswith(self._checkout) or real.startswith(self._environment):
            return path
        if _is_installed(real) or real.startswith(_HERE + os.sep):
            return path
        return os.path.normpath(self._worktree + real[len(self._checkout) :])

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = _find_unhooked(name, path)
        if path is None and self._belongs_to_sources(name, spec):
            return PathFinder.find_spec(name, [self._sources])
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        counterpart = self.in_worktree(spec.origin)
        if counterpart == spec.origin:
            return spec
        return self._redirect(name, spec, counterpart)

    def _belongs_to_sources(self, name: str, spec: ModuleSpec | None) -> bool:
        """Whether it is a package under `src/` that is not installed, or installed as a copy."""
        if spec is not None:
            origin = spec.origin or ""
            if origin.startswith(self._worktree) or not _is_installed(origin):
                return False
        return os.path.isfile(os.path.join(self._sources, name, "__init__.py"))

    def _redirect(self, name: str, spec: ModuleSpec, counterpart: str) -> ModuleSpec:
        from importlib.util import spec_from_file_location

        if os.path.exists(counterpart):
            found = spec_from_file_location(name, counterpart)
        else:  # a module may have become a package, or the reverse
            folder = os.path.dirname(counterpart)
            parent = os.path.dirname(folder) if spec.submodule_search_locations else folder
            found = PathFinder.find_spec(name, [parent])
        if found is None:
            raise ModuleNotFoundError(
                f"No module named {name!r} in this worktree. If git ignores {spec.origin} and "
                "the project needs it, list it under `copy` in haltwright.toml.",
                name=name,
            )
        return found


class ReporterHook:
    """Attaches a reporter to a test runner, without importing either before it is needed."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name == "_pytest":
            # Set here and not by Haltwright: a command that drops our PYTHONPATH must still run.
            others = os.environ.get("PYTEST_PLUGINS", "")
            os.environ["PYTEST_PLUGINS"] = f"haltwright_pytest,{others}".rstrip(",")
        if name != "unittest":
            return None
        spec: Any = _find_unhooked(name, path)
        execute = spec.loader.exec_module

        def execute_and_attach(module: ModuleType) -> None:
            execute(module)
            __import__("haltwright_unittest").attach()

        spec.loader.exec_module = execute_and_attach
        return spec  # type: ignore[no-any-return]


def _run_shadowed() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


def _install() -> None:
    if "HALTWRIGHT_WORKTREE" in os.environ:
        places = ("CHECKOUT", "WORKTREE", "PROJECT")
        guard = ImportGuard(*(os.environ[f"HALTWRIGHT_{place}"] for place in places))
        sys.path[:] = [guard.in_worktree(entry) for entry in sys.path]
        sys.meta_path.insert(0, guard)
        if getattr(sys, "pycache_prefix", None):  # stale bytecode there would outlive a reset
            sys.dont_write_bytecode = True
    if "HALTWRIGHT_RECORDS" in os.environ:
        sys.meta_path.insert(0, ReporterHook())
    _run_shadowed()
    if "HALTWRIGHT_TRACE" in os.environ:
        __import__("haltwright_tracer").attach()


if __name__ == "sitecustomize":
    _install()
