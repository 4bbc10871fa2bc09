"""The names that a module binds and offers, followed from one module to another."""

import functools
import posixpath
import re
from dataclasses import dataclass, field

from haltwright.source.definitions import Definition, definitions
from haltwright.source.imports import import_graph
from haltwright.source.languages import language_of
from haltwright.source.languages.code_reader import Bindings, Link, NamespaceReader
from haltwright.source.syntax import Source, source
from haltwright.system.tree import Tree


@dataclass
class Namespace(Bindings):
    defined: dict[str, list[Definition]] = field(default_factory=dict)

    def binds(self, name: str) -> bool:
        return name in self.defined or name in self.links or name in self.aliases


@functools.lru_cache(maxsize=512)
def namespace(path: str, code: Source) -> Namespace:
    space = Namespace(**vars(code.language.namespaces.bindings(path, code.text, code.root)))
    for definition in definitions(path, code):
        if not definition.owner:
            space.defined.setdefault(definition.name, []).append(definition)
    if space.offers_definitions:
        for name, (first, *_) in space.defined.items():
            if first.is_public and not space.is_listed:
                space.offered[name] = first.line
            if first.kind == "value" and first.body and first.body.kind() == "identifier":
                space.aliases.setdefault(name, first.body.text())
    return space


def namespace_reader(path: str) -> NamespaceReader:
    language = language_of(path)
    return language.namespaces if language else NamespaceReader()


def exposes_all_names(path: str) -> bool:
    """Whether other modules can import any name that this one binds, exported or not."""
    return namespace_reader(path).exposes_all_names(path)


def module_path(path: str) -> str:
    """A module's path without its suffix, or the folder that it stands for."""
    language = language_of(path)
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    return (
        folder if language and stem == language.files.package_stem else posixpath.join(folder, stem)
    )


class Modules:
    """Follows names from module to module in one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def namespace(self, path: str) -> Namespace:
        code = source(self.tree, path)
        return namespace(path, code) if code else Namespace()

    def target(self, path: str, link: Link) -> str:
        """The file that a link leads to; empty if it is not one of the project's."""
        edges = import_graph(self.tree).imports.get(path, ())
        return next((edge.target for edge in edges if edge.name == link.reference), "")

    def offered(self, path: str, seen: tuple[str, ...] = ()) -> dict[str, int]:
        """A module's public names, with those that it passes on by `*`."""
        space = self.namespace(path)
        found = dict(space.offered)
        for star in space.stars if space.offers_stars and path not in seen else ():
            names = self.offered(self.target(path, star), (*seen, path)).keys() - {"default"}
            found = dict.fromkeys(sorted(names), star.line) | found
        return found

    def serves_lazily(self, path: str, name: str) -> bool:
        """Whether a module may compute this name on demand."""
        has_hook = namespace_reader(path).lazy_hook in self.namespace(path).defined
        return has_hook and bool(re.search(rf"""["']{re.escape(name)}["']""", self.tree.text(path)))

    def lookup(self, path: str, name: str, depth: int = 12) -> list[Definition] | None:
        """A name's definitions: None if it is unbound, and empty if they cannot be traced."""
        space = self.namespace(path)
        if not depth:
            return None
        if local := space.aliases.get(name):
            return self.lookup(path, local, depth - 1) or space.defined.get(name, [])
        if name in space.defined or name in space.aliases:
            return space.defined.get(name, [])
        if link := space.links.get(name):
            return self.lookup(self.target(path, link), link.original, depth - 1) or []
        for star in space.stars:
            target = self.target(path, star)
            other = self.namespace(target)
            hidden = (other.is_listed and name not in other.offered) or name.startswith("_")
            if not hidden and (found := self.lookup(target, name, depth - 1)) is not None:
                return found
        return None
