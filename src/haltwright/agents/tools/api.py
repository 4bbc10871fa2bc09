"""The built-in agent. It runs as a process, so timeouts and the sandbox apply as to any tool."""

import json
import sys
from collections.abc import Mapping
from importlib.util import find_spec

from haltwright.agents.base import Cost, Fault
from haltwright.agents.prices import token_cost
from haltwright.agents.session import Event, Probe, Session
from haltwright.model.config.agents import AgentConfig
from haltwright.system import sandbox


class Api(Session):
    # -E and -P keep the project's modules, and the import guard, out of our interpreter.
    program = (sys.executable, "-E", "-P", "-m", "haltwright.agents.builtin")
    install = "pip install 'haltwright[api]'"
    log_in = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, as the model needs."

    @classmethod
    def has_dependencies(cls) -> bool:
        return find_spec("pydantic_ai") is not None

    def arguments(self) -> list[str]:
        request = self.request
        sandbox_shell = request.edits and not request.sandbox and not sandbox.why_unavailable()
        job = _job(self.config) | {
            "edits": request.edits,
            "roots": [str(request.worktree.top), str(request.worktree.scratch)],
            "shell_prefix": sandbox.prefix(request.worktree) if sandbox_shell else [],
        }
        return [json.dumps(job)]

    @classmethod
    def login(cls, config: AgentConfig, env: Mapping[str, str], probe: Probe) -> str | None:
        if probe(["--ready", json.dumps(_job(config))]).code:
            return None
        return f"for {config.url}, which was not contacted" if config.url else "with a key"

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "used", "tokens": tokens} if self.config.url:
                self.cost += Cost(None, sum(tokens.values()))  # no list has this server's prices
            case {"type": "used", "tokens": tokens, "model": model}:
                self.cost += token_cost(model, **tokens)
            case {"type": "tool", "id": call}:
                self.running.add(call)
            case {"type": "result", "id": call}:
                self.running.discard(call)
            case {"type": "said", "text": text}:
                self.finished, self.text = True, text
            case {"type": "failed", "fault": kind, "message": message}:
                self.finished, self.failure = True, message
                self.fault = Fault(kind, message, event.get("reset")) if kind else None


def _job(config: AgentConfig) -> dict[str, object]:
    # A key meant for OpenAI must not be sent to whatever server `url` names.
    return {"model": config.model, "url": config.url, "send_key": "OPENAI_API_KEY" in config.env}


TOOL = Api
