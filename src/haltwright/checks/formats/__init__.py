"""The check formats. Each module here that exports `FORMATS` adds its own."""

import functools
import importlib
import pkgutil

from haltwright.checks.formats.base import Format
from haltwright.checks.formats.node import NodeScript
from haltwright.checks.formats.python_tests import Unknown
from haltwright.model.config.checks import Check


@functools.cache
def all_formats() -> dict[str, Format]:
    """Every format that a check may name, by name."""
    formats: dict[str, Format] = {}
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        formats |= {reader.name: reader for reader in getattr(module, "FORMATS", ())}
    return formats


def format_of(check: Check) -> Format:
    """The format that the check names, or else that of the one tool which its command runs."""
    if check.format:
        return all_formats()[check.format]
    command = check.run or ""
    readers = [reader for reader in all_formats().values() if reader.recognises(command)]
    readers = [reader for reader in readers if reader.runs_tests] or readers
    if not readers and not check.report and NodeScript().recognises(command):
        return NodeScript()
    if len(readers) != 1 or (check.report and not readers[0].runs_tests):
        return Unknown()
    return readers[0]
