"""What an import gives a test."""

import re

from haltwright.source.paths import is_test_path
from haltwright.source.testcode.scopes import Library, Scope, joined
from haltwright.source.testcode.terms import Term
from haltwright.source.testcode.values import Module

# Their exports are also globals, and mean the same either way.
_RUNNERS = ("vitest", "globals", "test", "chai", "mocha")
_GLOBALS = ("expect", "assert", "vi", "jest", "mock")


def module(library: Library, importer: str, name: str) -> Term:
    if library.target(importer, name) is not None:
        return Module(importer, name)
    word = "assert" if re.search(r"\bassert\b", name) else re.split(r"[./:]", name)[-1]
    return Term("foreign", word)


def foreign_member(owner: Term, name: str, language: str) -> Term:
    if name == "default":
        return owner
    is_global = owner.text in _RUNNERS and name in _GLOBALS and language != "python"
    return Term("foreign", name) if is_global else Term("member", name, [owner])


def export(library: Library, owner: Module, name: str) -> Term | Scope:
    """A module's member: the project's name, another module, or the test file that defines it."""
    if name == "default":
        return owner
    spelt = joined(owner.importer, owner.name, name)
    target = library.target(owner.importer, spelt)
    is_module = target == "" or (target or "").endswith((f"/{name}.py", f"/{name}/__init__.py"))
    if is_module and spelt != owner.name:
        return Module(owner.importer, spelt)
    home = target or library.target(owner.importer, owner.name)
    return library.file(home) if home and is_test_path(home) else Term("name", name)
