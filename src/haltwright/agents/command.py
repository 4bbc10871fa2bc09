"""An agent that is any shell command: the brief on standard input, the reply on standard output."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from haltwright.agents.base import Request, Response
from haltwright.agents.replies import read_reply
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line, tail
from haltwright.system import process
from haltwright.system.secrets import redact


@dataclass(frozen=True)
class CommandAgent:
    command: str
    model: str
    home: Path  # the project's folder in the user's checkout

    def call(self, request: Request) -> Response:
        env = {
            **request.env,
            "HALTWRIGHT_ROLE": request.role,
            "HALTWRIGHT_TASK": request.task,
            "HALTWRIGHT_MODEL": self.model,
        }
        argv = process.shell(self._located(request.folder))
        finished = process.run(
            process.Command(
                argv, request.folder, env, request.brief, request.timeout, request.idle
            ),
            request.cancel,
        )
        if finished.code in process.NOT_RUNNABLE:
            raise HaltwrightError(
                f"the agent `{self.command}` was not found, or cannot be run:\n{tail(finished.log)}"
            )
        reply, failure = read_reply(redact(finished.stdout))
        if finished.cut_short:
            failure = f"it {finished.cut_short}"
        elif finished.code:
            failure = f"it exited with {finished.code}: {one_line(tail(finished.log, 2))}"
        # A command that states no cost has none that we could know of.
        return Response(reply, finished.log, failure, reply.usd or 0.0)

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
