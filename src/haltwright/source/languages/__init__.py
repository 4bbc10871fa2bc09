"""The languages that Haltwright reads. Each is one folder here, which exports `LANGUAGES`."""

import functools
import importlib
import pkgutil
import posixpath
from collections.abc import Hashable
from typing import Protocol

from haltwright.source.grammar import Grammar
from haltwright.source.languages.conventions import FileConventions, Manifests
from haltwright.source.languages.import_reader import ImportReader


class Language(Hashable, Protocol):
    """All that the rest of the product may ask about a language."""

    name: str  # as ast-grep knows it
    suffixes: tuple[str, ...]
    grammar: Grammar
    broken: str  # a whole file that cannot be loaded; `{}` takes a message

    imports: type[ImportReader]
    files: FileConventions = FileConventions()
    manifests: Manifests = Manifests()

    def __hash__(self) -> int:
        return hash(self.name)


@functools.cache
def all_languages() -> dict[str, Language]:
    """Every language, by name."""
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    modules = [importlib.import_module(f"{__name__}.{folder}") for folder in folders]
    return {language.name: language for module in modules for language in module.LANGUAGES}


def language_of(path: str) -> Language | None:
    return _by_suffix().get(posixpath.splitext(path)[1])


@functools.cache
def _by_suffix() -> dict[str, Language]:
    languages = all_languages().values()
    return {suffix: language for language in languages for suffix in language.suffixes}
