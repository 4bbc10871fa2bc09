"""How a project is tested, linted and built, as far as its files and installed tools tell."""

from dataclasses import dataclass

from haltwright.source.paths import is_test_path
from haltwright.system.tree import Tree

_ASIDES = {
    "docs",
    "doc",
    "examples",
    "example",
    "benchmarks",
    "benches",
    "bench",
    "scripts",
    "tools",
    "vendor",
}


def is_product(path: str) -> bool:
    """Whether a source file is what the project ships, and not what tests, shows or builds it."""
    is_aside = path.partition("/")[0] in _ASIDES or path.startswith(".") or ".config." in path
    return not (is_aside or is_test_path(path))


@dataclass(frozen=True)
class Tool:
    run: str
    fix: str | None = None
    chosen: bool = True  # the project has set it up, and we are not just offering it


@dataclass(frozen=True)
class Toolchain:
    language: str
    manager: str
    suffixes: tuple[str, ...]
    tools: dict[str, Tool]  # some of tests, lint, types and build
    formatter: str | None = None
    setup: str | None = None  # what a worktree needs, where the checkout has nothing installed
    sources: tuple[str, ...] = ()  # the product's packages, where the language has such a thing
    is_library: bool = False

    def size(self, tree: Tree) -> int:
        return sum(path.endswith(self.suffixes) for path in tree.files)

    def roots(self, tree: Tree) -> list[str]:
        """The outermost folders and files that hold the product's code."""
        product = (path for path in tree.files if path.endswith(self.suffixes) and is_product(path))
        return list(self.sources) or sorted({path.partition("/")[0] for path in product})
