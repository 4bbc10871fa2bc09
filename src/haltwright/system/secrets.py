"""Keeps credentials out of what is stored, shown or handed to a check."""

import os
import re
from collections.abc import Mapping

_SECRET_NAME = re.compile(r"(API_?KEY|ACCESS_KEY|_KEY$|TOKEN$|SECRET|PASSWORD|PASSWD)", re.I)
_MODEL_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|OPENCODE|OPENROUTER)_.*(KEY|TOKEN)"
)
_SECRET_SHAPE = re.compile(
    r"\b(?:sk-(?=[\w-]*\d)[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|xox[abprs]-[\w-]{10,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----"
)
_SHORTEST_SECRET = 8  # a shorter value is more likely a setting, and would blot out plain words


def redact(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, "[redacted]")
    return _SECRET_SHAPE.sub("[redacted]", text)


def without_model_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _MODEL_VARIABLE.fullmatch(name)}
