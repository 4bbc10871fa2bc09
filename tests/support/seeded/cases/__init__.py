"""Each module here holds a list called `CASES`."""

import importlib
import pkgutil

from tests.support.seeded.case import Case


def all_cases() -> list[Case]:
    modules = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [case for name in modules for case in importlib.import_module(name).CASES]
