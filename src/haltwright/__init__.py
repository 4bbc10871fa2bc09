"""Runs large refactorings unattended, and certifies the result. Only `__all__` is public."""

import importlib

TYPE_CHECKING = False  # importing `typing` would slow down every command
if TYPE_CHECKING:
    from haltwright.api.library import check, run, verify
    from haltwright.model.certificate import Verification
    from haltwright.model.errors import HaltwrightError
    from haltwright.model.summary import Summary
    from haltwright.model.verdict import Verdict

__all__ = ["HaltwrightError", "Summary", "Verdict", "Verification", "check", "run", "verify"]

_HOMES = {
    "HaltwrightError": "model.errors",
    "Summary": "model.summary",
    "Verdict": "model.verdict",
    "Verification": "model.certificate",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'api.library')}"), name)
