"""Keeps credentials out of what is stored, shown or handed to a check."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from haltwright.model.errors import HaltwrightError

FORGE_TOKENS = (
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    *("GH_PAT", "GITHUB_PAT", "GITLAB_TOKEN", "GITEA_TOKEN"),
)
_SECRET_NAME = re.compile(
    r"(API_?KEY|ACCESS_KEY|_KEY$|TOKEN$|SECRET|PASSWORD|PASSWD)", re.IGNORECASE
)
# Settings have such names too, as in `AUTH_MODE=external`, so the value must also look secret.
_AMBIGUOUS_NAME = re.compile(
    r"(^|_)(PAT|PASS|PASSPHRASE|PW|PWD|TOKEN|AUTH|AUTHORIZATION|CREDENTIALS?|CREDS|JWT|COOKIE"
    r"|WEBHOOK|DSN)\d*(_|$)",
    re.IGNORECASE,
)
# A password in a URL, before its host or in its query. Neither match crosses the end of a JSON
# string, since replies are redacted before they are parsed.
_NOT_A_PLACEHOLDER = r"(?!\$[A-Z_]+\b|\$?\{[\w.]*\})"  # such as `$DB_PASS` or `{password}`
_URL_PASSWORDS = (
    re.compile(rf'(://[^\s/?#:"\\]*:){_NOT_A_PLACEHOLDER}([^\s/?#"\\]+)(?=@)'),
    re.compile(rf"""([?&;](?i:password|pwd|\w*token)=){_NOT_A_PLACEHOLDER}([^\s&;#"'`\\]+)"""),
)
_URL_USER = re.compile(r"://([^\s/?#:@]{20,})[:@]")  # a name this long is a token
_MODEL_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|OPENCODE|OPENROUTER|OLLAMA|GROQ"
    r"|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS)_.*(KEY|TOKEN)"
    r"|AWS_BEARER_TOKEN_BEDROCK|OPENCODE_(AUTH|CONFIG)_CONTENT"
)
SECRET_SHAPE = re.compile(
    r"\b(?:sk-(?=[\w-]*\d)[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|xox[abprs]-[\w-]{10,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----"
)
_SHORTEST_SECRET = 8  # a shorter value is more likely a setting, and would match ordinary words
_PRIVATE_CONFIG_KEY = re.compile(r"\.(agents\.[^.]+\.env\.[^.]+|notify)")
_REFERENCE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
_MAY_BE_SECRET = re.compile(r"(?!/)(.*\d|.{16})")  # neither a path nor a plain word
_PLACEHOLDER_PREFIX = "withheld:"

# Secrets that this process has read from the config. They are never stored.
_withheld: dict[str, str] = {}  # by the placeholder that stands for each
_config_secrets: frozenset[str] = frozenset()
_agent_key_variables: set[str] = set()


def redact(text: str) -> str:
    """Replace known secrets, text shaped like a key, and passwords in URLs."""
    text = redact_known(text)
    for pattern in _URL_PASSWORDS:
        text = pattern.sub(r"\1[redacted]", text)
    return text


def redact_known(text: str) -> str:
    """Redact all but unknown passwords in URLs, for source that an agent may write back."""
    for value in sorted({*_secrets_in_environment(), *_config_secrets}, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "[redacted]")
    return SECRET_SHAPE.sub("[redacted]", text)


def _secrets_in_environment() -> Iterator[str]:
    for name, value in os.environ.items():
        looks_secret = _AMBIGUOUS_NAME.search(name) and _MAY_BE_SECRET.match(value)
        if looks_secret or _SECRET_NAME.search(name):
            yield value
        if "://" in value:
            yield from _credentials_in_urls(value)


def _credentials_in_urls(text: str) -> Iterator[str]:
    """Yield each credential as written and decoded, since a program may print either alone."""
    found = _URL_USER.findall(text)
    for pattern in _URL_PASSWORDS:
        found += [match[2] for match in pattern.finditer(text)]
    for credential in filter(_MAY_BE_SECRET.match, found):
        yield credential
        yield unquote(credential)


def without_model_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in env.items()
        if not _MODEL_VARIABLE.fullmatch(name) and name not in _agent_key_variables
    }


def withhold(value: Any, key: str = "") -> Any:
    """Replace the values of agents' `env` and of `notify` in a config with placeholders.

    Keys may be nested or dotted. A placeholder changes with its value, so a new API key counts
    as a change to the agent.
    """
    if isinstance(value, Mapping):
        return {name: withhold(inner, f"{key}.{name}") for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [withhold(inner, key) for inner in value]
    if not isinstance(value, str) or not _PRIVATE_CONFIG_KEY.fullmatch(key):
        return value
    is_indirect = _REFERENCE.fullmatch(value) or value.startswith(_PLACEHOLDER_PREFIX)
    if is_indirect or len(value) < _SHORTEST_SECRET:
        return value
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
    placeholder = _PLACEHOLDER_PREFIX + digest[:8]
    _withheld[placeholder] = value
    return placeholder


def reveal(value: str, key: str) -> str:
    """Resolve a placeholder or `$NAME`. A value that could be a secret is redacted from now on."""
    global _config_secrets
    reference = _REFERENCE.fullmatch(value)
    if reference and reference[1] not in os.environ:
        raise HaltwrightError(f"{key} is `{value}`, and that variable is not set")
    if value.startswith(_PLACEHOLDER_PREFIX) and value not in _withheld:
        raise HaltwrightError(f"{key} is not stored with a campaign. Give it again.")
    value = os.environ[reference[1]] if reference else _withheld.get(value, value)
    if "\0" in value:
        raise HaltwrightError(f"{key} holds a NUL character")
    if _SECRET_NAME.search(key) or _MAY_BE_SECRET.match(value):
        _config_secrets |= {value}
    if reference and _SECRET_NAME.search(key):
        _agent_key_variables.add(reference[1])
    return value
