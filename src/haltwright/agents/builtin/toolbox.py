"""The built-in agent's tools. Their docstrings are sent to the model."""

import functools
import json
import os
import threading
import uuid
from collections.abc import Callable
from pathlib import Path

from pydantic_ai import Tool

from haltwright.model.text import clip
from haltwright.system import process
from haltwright.system.git import Git
from haltwright.system.secrets import redact_known, without_model_keys
from haltwright.system.text import normalize_newlines, to_text

_LONGEST_RESULT = 30_000


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


class Toolbox:
    def __init__(self, roots: list[Path], shell_prefix: list[str]) -> None:
        self._roots = [root.resolve() for root in roots]
        self._shell_prefix = shell_prefix

    def tools(self, *, edits: bool) -> list[Tool[object]]:
        offered: list[Callable[..., str]] = [self.read, self.search]
        offered += [self.edit, self.write, self.shell] if edits else []
        # Sequential, since two concurrent edits of one file would lose one of them.
        return [Tool(_with_events(tool), sequential=True) for tool in offered]

    def read(self, path: str, first_line: int = 1, lines: int = 500) -> str:
        """Read part of a text file, or list a folder."""
        target = self._checked_path(path)
        if target.is_dir():
            names = (child.name + ("/" if child.is_dir() else "") for child in target.iterdir())
            return "\n".join(sorted(names))
        text = normalize_newlines(to_text(target.read_bytes()))
        rest = text.splitlines(True)[max(0, first_line - 1) :]
        more = f"\n[{len(rest) - lines} more lines]" if len(rest) > lines else ""
        return "".join(rest[:lines]) + more

    def search(self, pattern: str, path: str = ".") -> str:
        """Find the lines that match an extended regular expression, in a file or under a folder."""
        options = ("--untracked", "--no-textconv", "-nIE", "-e", pattern)
        found = Git(Path.cwd()).attempt("grep", *options, "--", str(self._checked_path(path)))
        return to_text(found.stdout + found.stderr) or "Nothing matches."

    def edit(self, path: str, old: str, new: str) -> str:
        """Replace `old`, which must occur exactly once in the file, with `new`."""
        target = self._checked_path(path)
        content, before, after = target.read_bytes(), old.encode(), new.encode()
        if b"\r\n" in content and b"\r" not in before:  # `read` shows every line end as \n
            before, after = (part.replace(b"\n", b"\r\n") for part in (before, after))
        if not old or content.count(before) != 1:
            raise ValueError(f"`old` occurs {content.count(before) if old else 0} times, not once")
        target.write_bytes(content.replace(before, after))
        return "Done."

    def write(self, path: str, text: str) -> str:
        """Create a file, or replace all of one."""
        target = self._checked_path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode())
        return "Done."

    def shell(self, command: str) -> str:
        """Run a shell command in the project's folder, and wait for it."""
        argv = [*self._shell_prefix, *process.shell(command)]
        wanted = process.Command(argv, Path.cwd(), without_model_keys(os.environ))
        finished = process.run(wanted, threading.Event())
        return f"{finished.log}\n[exit code {finished.code}]"

    def _checked_path(self, path: str) -> Path:
        expanded = os.path.expandvars(path) if path.startswith("$HALTWRIGHT_") else path
        target = Path(expanded).resolve()
        root = next((root for root in self._roots if target.is_relative_to(root)), None)
        if not root or ".git" in target.relative_to(root).parts:
            raise ValueError(f"{path} is outside the project")
        return target


def _with_events(tool: Callable[..., str]) -> Callable[..., str]:
    """Wraps a tool, so that its calls are in the transcript and its errors go to the model."""

    @functools.wraps(tool)
    def use(**arguments: object) -> str:
        call = uuid.uuid4().hex[:8]
        emit("tool", id=call, name=tool.__name__, arguments=arguments)
        try:
            result = clip(redact_known(tool(**arguments)), _LONGEST_RESULT)
        except (OSError, ValueError, RuntimeError) as error:
            result = f"Error: {error}"
        emit("result", id=call, text=clip(result, 2000))
        return result

    return use
