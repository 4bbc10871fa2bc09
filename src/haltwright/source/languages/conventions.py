"""The parts of a `Language` that describe its ecosystem. Every default finds nothing."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from haltwright.source.grammar import NEVER
from haltwright.system.tree import Tree

# It stops before `@` or `#`, so that another revision is not another source.
_SOURCE_URL = re.compile(
    r"\b(?:git\+)?(?:https?|ssh|git)://[^\s@#\"']+|\b(?:npm|github):@?[^\s@#]+"
)


def _no_settings(_tree: Tree) -> list[str]:
    return []


@dataclass(frozen=True)
class FileConventions:
    """How a language names its files, beyond the names that `source.paths` knows for all."""

    # Regular expressions, searched for in the path of a file of any language.
    tests: str = NEVER
    test_only: str = NEVER  # what is never product code, whatever imports it
    build_scripts: str = NEVER

    test_declaration: str = NEVER  # a regular expression for source text that declares a test
    # The globs of test files that the runner's settings give; none if it has no such settings.
    configured_tests: Callable[[Tree], list[str]] = _no_settings
    fixture_files: tuple[str, ...] = ()  # what the runner loads for all tests in or below a folder
    package_stem: str | None = None  # the file that stands for its folder, without its suffix
    package_marker: str | None = None  # the file that a folder needs in order to be a package
    dotted_modules: bool = False  # whether `shop/cart` is written `shop.cart`


class Dependency(NamedTuple):
    name: str
    url: str = ""  # where it comes from, if not from the registry

    @classmethod
    def of(cls, name: str, source: object = "") -> Self:
        """Normalises the name, and takes a URL from what the manifest says of the package."""
        url = _SOURCE_URL.search(str(source))
        return cls(canonical_name(name), url[0] if url else "")


def canonical_name(requirement: str) -> str:
    """A package's name as registries compare it, without any version that follows."""
    name = re.split(r"(?!^@)[^\w./:-]", requirement.strip())[0].lower().replace("_", "-")
    is_path = "/" in name or ":" in name
    return name if is_path else name.replace(".", "-")


def provides(dependency: str, module: str) -> bool:
    """Whether a dependency seems to provide a module, as `pyyaml` provides `yaml`."""
    return canonical_name(module) in dependency


ManifestReader = Callable[[str], Iterable[Dependency]]


@dataclass(frozen=True)
class Manifests:
    """The files in which a language's projects declare their dependencies."""

    # By a regular expression for the end of the path. A reader finds nothing in invalid text.
    readers: Mapping[str, ManifestReader] = field(default_factory=dict)
    project_files: tuple[str, ...] = ()  # the names that mark the top folder of a project
    lock_files: str = NEVER  # matches the names of the files that are generated from the manifests
    install_files: str = NEVER  # matches the names of other inputs to an install

    def reader_for(self, path: str) -> ManifestReader | None:
        for name, read in self.readers.items():
            if re.search(rf"(^|/)({name})$", path):
                return read
        return None
