"""The checks that a project would want, for when there is no config."""

from collections.abc import Iterator
from typing import Any

from haltwright.checks.toolchains import Tool, Toolchain, compiled, node, python
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree


def toolchains(repository: Repository, tree: Tree) -> list[Toolchain]:
    """One for each language that the project is built in, the one with the most files first."""
    others = [each for each in (node.find(repository, tree), *compiled.find(tree)) if each]
    # A stray script does not make a Python project of one that has another manifest.
    ours = python.find(repository, tree) if python.is_declared(tree) or not others else None
    return sorted([*others, *([ours] if ours else [])], key=lambda each: -each.size(tree))


def detect(repository: Repository, tree: Tree, *, full: bool = False) -> dict[str, Any]:
    """Config keys, as `haltwright.toml` would give them.

    They hold the tests, and the linter and type checker that the project has configured. `full`
    adds those that are merely at hand, and the build.
    """
    checks = {
        name: {"run": tool.run}
        for name, tool in named_tools(toolchains(repository, tree))
        if full or tool.chosen
    }
    return {"checks": checks} if checks else {}


def named_tools(found: list[Toolchain]) -> Iterator[tuple[str, Tool]]:
    """Each tool with its check's name, which says the language once the plain name is taken."""
    taken = set()
    for toolchain in found:
        for name, tool in toolchain.tools.items():
            yield f"{name}_{toolchain.language}" if name in taken else name, tool
            taken.add(name)
