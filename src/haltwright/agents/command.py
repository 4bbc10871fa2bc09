"""An agent that is any shell command: the brief on standard input, the reply on standard output."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from haltwright.agents.base import Cost, Fault, Health, Request, Response
from haltwright.agents.replies import read_reply, stated_cost
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line, tail
from haltwright.system import process, sandbox
from haltwright.system.secrets import redact

_SHELL_WORDS = {"cd", "exec", "exit", "export", "for", "if", "case", "while", "set", ".", ":"}


@dataclass(frozen=True)
class CommandAgent:
    command: str
    home: Path  # the project's folder in the user's checkout
    settings: tuple[str, ...] = ()

    def call(self, request: Request) -> Response:
        folder = request.worktree.project
        walls = sandbox.prefix(request.worktree) if request.sandbox else []
        argv = [*walls, *process.shell(self._located(folder))]
        finished = process.run(
            process.Command(
                argv, folder, request.env, request.brief, request.timeout, request.idle
            ),
            request.cancel,
        )
        usd = stated_cost(finished.stdout)
        if finished.code in process.NOT_RUNNABLE and not usd:
            raise HaltwrightError(
                f"the agent `{self.command}` was not found, or cannot be run:\n{tail(finished.log)}"
            )
        reply, failure = read_reply(redact(finished.stdout))
        last_words = one_line(tail(finished.log, 2))
        if finished.cut_short:
            failure = f"it {finished.cut_short}"
        elif finished.code:
            failure = f"it exited with {finished.code}: {last_words}"
        limited = finished.code == os.EX_TEMPFAIL and not finished.cut_short
        fault = Fault("limit", failure) if limited else None
        # A call that was turned away has used nothing, unless it says otherwise.
        cost = Cost() if limited and usd is None else Cost(usd)
        return Response(reply, finished.log, failure, fault, cost, last_words)

    def missing(self, path: str) -> str:
        try:
            program = shlex.split(self.command)[0]
        except ValueError as error:
            return f"`{self.command}`: {error}"
        # We supply a `python` where the system has only `python3`.
        if not re.fullmatch(r"[\w./-]+", program) or program in {*_SHELL_WORDS, "python"}:
            return ""
        if shutil.which(self.home / program if "/" in program else program, path=path):
            return ""
        return f"`{program}` was not found, or is not executable. Install it, or correct `run`."

    def health(self, env: Mapping[str, str], folder: Path) -> Health:
        return Health(f"`{self.command}` is there; a command's login cannot be checked")

    def _located(self, folder: Path) -> str:
        """The command, with the user's uncommitted scripts named by their place in the checkout."""

        def locate(word: re.Match[str]) -> str:
            if (
                len(word[0]) < 255
                and (self.home / word[0]).is_file()
                and not (folder / word[0]).exists()
            ):
                return shlex.quote(str(self.home / word[0]))
            return word[0]

        return re.sub(
            r"^[\w./-]+(?=\s|$)|(?<=\s)[\w./-]+\.(py|sh|[cm]?js|rb|pl)(?=\s|$)",
            locate,
            self.command,
        )
