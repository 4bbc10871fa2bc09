"""How a project is tested, linted and built, as far as its files and installed tools tell."""

from dataclasses import dataclass

from haltwright.source.paths import Role, role_by_name
from haltwright.system.tree import Tree


def product_paths(tree: Tree, suffixes: tuple[str, ...]) -> list[str]:
    """The source files that are named like the project's own product code."""
    paths = (path for path in tree.files if path.endswith(suffixes))
    own = (path for path in paths if not path.startswith("vendor/"))
    return [path for path in own if role_by_name(path) is Role.PRODUCT]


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
        product = product_paths(tree, self.suffixes)
        return list(self.sources) or sorted({path.partition("/")[0] for path in product})
