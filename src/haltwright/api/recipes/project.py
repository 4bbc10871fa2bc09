"""What a recipe knows about the project that it is fitted to."""

import functools
from dataclasses import dataclass

from haltwright.checks.toolchains import Toolchain, named_tools, toolchains
from haltwright.checks.toolchains.python import PythonProject
from haltwright.source.data_formats import Table, table_at
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree


@dataclass(frozen=True)
class Project:
    repository: Repository
    tree: Tree
    given: Table  # the keys that the user's file and flags set

    @functools.cached_property
    def toolchains(self) -> list[Toolchain]:
        return toolchains(self.repository, self.tree)

    @property
    def python(self) -> PythonProject:
        return PythonProject(self.repository, self.tree)

    def given_check(self, name: str) -> Table:
        return table_at(self.given, "checks", name)

    def checks(self, *kinds: str) -> Table:
        """Returns the project's own checks of these kinds, which a recipe must not make worse."""
        checks = {
            name: {"run": tool.run}
            for name, tool in named_tools(self.toolchains)
            if tool.chosen and name.startswith(kinds)
        }
        return setup_and_formatter(self.toolchains) | {"checks": checks}


def public_api(found: list[Toolchain]) -> Table:
    libraries = [toolchain for toolchain in found if toolchain.is_library]
    packages = [source for library in libraries for source in library.sources]
    return {"drift": {"api": packages}} if packages else {}


def setup_and_formatter(found: list[Toolchain]) -> Table:
    """Returns the keys that prepare a worktree and format what is changed in it."""
    keys = {
        "setup": " && ".join(toolchain.setup for toolchain in found if toolchain.setup),
        "formatter": next(
            (toolchain.formatter for toolchain in found if toolchain.formatter), None
        ),
    }
    return {key: command for key, command in keys.items() if command}
