"""Writes a proposal as a short, commented `haltwright.toml`."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from haltwright.agents.tools import session_class
from haltwright.api.init import Proposal
from haltwright.model.config import Config
from haltwright.model.config_file import external_agent_tools
from haltwright.source.data_formats import Table
from haltwright.system.files import write_atomic

_FIRST = ("name", "goal", "until")
_COMMENTS = {
    "name": "The branch is refactor/NAME.",
    "goal": "Agents read this. Say what you want in your own words.",
    "until": "The campaign ends when all of these hold. No check may get worse on the way.",
    "plan": "Each of its tasks must be merged too.",
    "expect": "What the goal may remove or change.",
    "setup": "Prepares each worktree.",
    "withhold_env": "No agent, check, fixer or `setup` gets these variables.",
    "formatter": "Runs on the files that a step changes.",
    "scope": "What may change: these, all that imports them, and their tests.",
    "drift": "This is a library, so its public names, signatures and defaults must stay.",
}


def installed_agents() -> list[str]:
    """Lists the agent tools whose programs are on PATH, without running any."""
    return [name for name in external_agent_tools() if shutil.which(session_class(name).program[0])]


def write(path: Path, proposal: Proposal) -> None:
    Config.parse(proposal.table, "the new config")
    write_atomic(path, "\n".join(_lines(proposal)) + "\n")


def as_toml(table: Table) -> str:
    """Returns a table as TOML, with no comments."""
    return "\n".join(line for line in _table(table, "", {}) if line)


def _lines(proposal: Proposal) -> Iterator[str]:
    table = {key: proposal.table[key] for key in _FIRST if key in proposal.table} | proposal.table
    found = ", ".join(f"{chain.language} ({chain.manager})" for chain in proposal.toolchains)
    yield f"# Written by `haltwright init` for {found or 'this project'}. Next: `haltwright run`."
    comments = _COMMENTS | {
        f"checks.{name}": f"Now {value}." for name, value in proposal.in_words.items()
    }
    checks = {"checks": table.pop("checks")}
    yield from _table(checks | table, "", comments)
    for name, reason in proposal.left_out.items():
        yield from ("", f"# There is no check `{name}`, since {reason}")
    if "agents" not in table:
        yield from ("", "# With no agent, only the fixers run and nothing is spent. To use one:")
        first, *others = installed_agents() or ["claude"]
        also = f"  # also installed: {', '.join(others)}" if others else ""
        yield from ("# [agents.builder]", f'# use = "{first}"{also}')
    if "limits" not in table:
        yield from ("", "# [limits]", "# usd = 20", "# hours = 8")


def _table(table: Table, name: str, comments: dict[str, str]) -> Iterator[str]:
    plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if name and plain:
        yield from ("", *_comment(comments, name), f"[{name}]")
    for key, value in plain.items():
        if not name:
            yield from ("", *_comment(comments, key))
        yield f"{_key(key)} = {_value(value)}"
    for key, value in table.items():
        if key not in plain:
            yield from _table(value, f"{name}.{_key(key)}".lstrip("."), comments)


def _comment(comments: dict[str, str], key: str) -> list[str]:
    return [f"# {comments[key]}"] if key in comments else []


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + "}"
    # TOML reads JSON's strings, except that it wants DEL escaped too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
