"""What a project's `package.json` files say: its packages, and what their scripts come to."""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from haltwright.source import documents
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
_TOOL = re.compile(
    r"(?<![^\s/;&(])(?:(jest|vitest|tape|eslint|tsc)|(node)\s(?:[^;&|]*\s)?--test)(?![^\s;&)])"
)
_EVERY_PACKAGE = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
_SOME_PACKAGES = re.compile(r"--filter|-F|--workspace(=|$)|workspace$|--prefix|-C|--dir|--cwd")
_NOT_SCRIPTS = {"run", "run-script", "foreach", "workspaces"}


def tools_in(command: str) -> list[str]:
    """The tools that a shell command itself calls, of those whose results we read."""
    own = re.sub(r"\b(npm|pnpm|yarn)\s+(\S+\s+)?run\s+\S+", "", command)
    return [tool or node for tool, node in _TOOL.findall(own)]


@dataclass(frozen=True)
class NodeProject:
    tree: Tree

    def manifest(self, folder: str = "") -> dict[str, Any]:
        return documents.jsonc(self.tree.text(posixpath.join(folder, "package.json"))) or {}

    def scripts(self, folder: str = "") -> dict[str, str]:
        scripts = documents.table_at(self.manifest(folder), "scripts")
        return {name: str(text) for name, text in scripts.items()}

    @property
    def manager(self) -> str:
        declared = str(self.manifest().get("packageManager", "")).partition("@")[0]
        names = {path.replace("../", "") for path in self.tree.entries}
        locked = (manager for name, manager in _LOCK_FILES.items() if name in names)
        return declared if declared in ("npm", "pnpm", "yarn") else next(locked, "npm")

    @functools.cached_property
    def packages(self) -> list[str]:
        """The folders of a workspace's packages."""
        listed: Any = documents.yml(self.tree.text("pnpm-workspace.yaml"))
        listed = listed or self.manifest().get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [str(each) for each in listed] if isinstance(listed, list) else []
        wanted = [f"{each.rstrip('/')}/package.json" for each in patterns if each[:1] != "!"]
        unwanted = [each[1:] for each in patterns if each[:1] == "!"]
        return [
            posixpath.dirname(path)
            for path in self.tree.files
            if path.endswith("/package.json")
            and matches(path, wanted)
            and not matches(path, unwanted)
        ]

    def commands(self, command: str) -> list[str]:
        """A command, and the text of each script that it is certain to run."""
        return [command, *(self.scripts(folder)[name] for folder, name in self.called(command))]

    def called(self, command: str) -> list[tuple[str, str]]:
        """Those scripts, by folder and name."""
        found = list(self._calls(command, ""))
        for folder, name in found:  # it grows as we go
            found += [c for c in self._calls(self.scripts(folder)[name], folder) if c not in found]
        return found

    def _calls(self, command: str, here: str) -> Iterator[tuple[str, str]]:
        for manager, rest in re.findall(r"\b(npm|pnpm|yarn)\s([^;&|)]*)", command):
            words = rest.partition(" -- ")[0].split()
            if any(_SOME_PACKAGES.match(word) for word in words):
                continue
            name = next((w for w in words if w[0] != "-" and w not in _NOT_SCRIPTS), "")
            name = "test" if name == "t" and manager != "yarn" else name
            for folder in self.packages if _EVERY_PACKAGE.intersection(words) else [here]:
                scripts = self.scripts(folder)
                hooks = (f"pre{name}", name, f"post{name}") if name in scripts else ()
                yield from ((folder, each) for each in hooks if each in scripts)
