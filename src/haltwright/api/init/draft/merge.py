"""Reads a surveyor's draft, and merges it with what `init` detected and what the user gave."""

from collections.abc import Mapping
from typing import Any

from haltwright.api.config_tables import as_list, overlay, with_implied_protocol, with_settings
from haltwright.api.init import Proposal
from haltwright.model.config import Config
from haltwright.model.criterion import Comparison
from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table, parse_toml

DRAFT_KEYS = ("name", "until", "protocol", "mode", "setup", "scope", "expect", "drift", "checks")
_USERS_CHECK_KEYS = ("flaky", "canary")  # either would let a failing check pass


def merge_draft(text: str, detected: Proposal, settings: Mapping[str, Any]) -> Table:
    """Returns the whole config. Raises, with the reason for the surveyor, if it is not allowed."""
    if not text.strip():
        raise HaltwrightError("the reply has no `config`")
    draft = parse_toml(text, "the draft")
    if others := [key for key in draft if key not in DRAFT_KEYS]:
        raise HaltwrightError(
            f"a draft may not set `{'`, `'.join(others)}`. It may set: {', '.join(DRAFT_KEYS)}."
        )
    new_checks = _new_checks(draft.pop("checks", {}), detected)
    Config.parse({key: value for key, value in draft.items() if key != "until"}, "the draft")
    table = overlay(detected.table, draft)
    table["checks"] = table["checks"] | new_checks
    table = with_settings(table, settings)
    table = with_implied_protocol(table)
    if table.get("protocol") == "phases":
        table.setdefault("mode", "autonomous")  # the usual default waits for a person
    Config.parse(table, "the draft")
    return table | {"checks": _checks_for_the_goal(table, detected, new_checks)}


def _new_checks(checks: Any, detected: Proposal) -> Table:
    """Returns the draft's own checks, without those that only repeat a detected one."""
    if not isinstance(checks, dict) or not all(isinstance(keys, dict) for keys in checks.values()):
        raise HaltwrightError("write each check as a table, [checks.NAME]")
    new = {}
    for name, keys in checks.items():
        if reserved := [key for key in _USERS_CHECK_KEYS if key in keys]:
            raise HaltwrightError(f"checks.{name}: a draft may not set `{reserved[0]}`")
        existing = detected.table["checks"].get(name)
        if existing is None or name in detected.optional:
            new[name] = keys
        elif not keys.items() <= existing.items():
            raise HaltwrightError(
                f"checks.{name}: this check was detected, and stays as it is. "
                "A draft may only add checks, under new names."
            )
    return new


def _checks_for_the_goal(table: Table, detected: Proposal, new_checks: Table) -> Table:
    """Drops the detected checks and fixers that would do work which the goal did not ask for."""
    targets = {Comparison.parse(aim).check for aim in as_list(table.get("until", []))}
    checks = {}
    for name, keys in table["checks"].items():
        if name in targets or name in new_checks or name in detected.given:
            checks[name] = keys
        elif name not in detected.optional:
            checks[name] = {key: value for key, value in keys.items() if key != "fix"}
    return checks
