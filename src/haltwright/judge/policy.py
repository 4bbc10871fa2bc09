"""Applies the config's `[rules]` and `[expect]` to the judge's objections."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from haltwright.judge.checks.unmeasured import UNMEASURED
from haltwright.judge.rules import Expected, all_rules
from haltwright.model.config import Config
from haltwright.model.config.judge import EVERYWHERE, Setting
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.model.verdict import Objection, Verdict
from haltwright.system.globs import matches


def validate_rules(config: Config) -> None:
    for name in config.rules:
        if name not in all_rules():
            raise HaltwrightError(
                f"rules: unknown rule `{name}`. {did_you_mean(name, all_rules())}"
            )
        if name == UNMEASURED.name:
            raise HaltwrightError(f"rules: `{name}` cannot be set; it always rejects")


def apply_policy(config: Config, verdict: Verdict, objections: Iterable[Objection]) -> Verdict:
    """Add objections to a verdict, each as a finding or as allowed by the config."""
    findings, allowed = list(verdict.findings), list(verdict.allowed)
    for objection in objections:
        setting = _setting(config, objection)
        if setting == "off" or isinstance(objection, Expected):
            allowed.append(Objection(**dict(objection)))
        else:
            findings.append(objection.replace(action=setting))
    return verdict.replace(findings=tuple(findings), allowed=tuple(allowed))


def _setting(config: Config, objection: Objection) -> Setting:
    """An objection's action under `[rules]`. The last pattern that matches its path decides."""
    for pattern, setting in reversed(config.settings_of(objection.rule).items()):
        if pattern == EVERYWHERE or (objection.path and matches(objection.path, [pattern])):
            return setting
    return objection.action


def settings_to_allow(config: Config, permission: str) -> dict[str, Any]:
    """The dotted settings that grant `PATH` or `RULE:PATH`. Each value replaces its key whole."""
    rule, colon, path = permission.partition(":")
    if not (path if colon else rule).strip():
        raise HaltwrightError(f"`{permission}` names no path; give PATH or RULE:PATH")
    settings: dict[str, Any] = {}
    if colon and "/" not in rule:
        validate_rules(config.replace(rules={rule: "off"}))
        lifted = [rule]
    else:
        path, scope = permission, config.scope
        lifted = ["out-of-scope", *(["forbidden-path"] if matches(path, scope.forbid) else [])]
        if scope.roots or scope.allow:  # otherwise a first `allow` would shut out all the rest
            settings["scope.allow"] = [*scope.allow, path]
    for name in lifted:
        others = {key: value for key, value in config.settings_of(name).items() if key != path}
        settings[f"rules.{name}"] = {**others, path: "off"}
    return settings


def expects_symbol(config: Config, path: str, name: str = "") -> bool:
    """Whether `expect.symbols` names a file's symbol, or a class or module that holds it."""
    module = path.rpartition(".")[0].removesuffix("/__init__").split("/")
    parts = [*module, *name.split(".")] if name else module
    # A pattern may leave out leading folders, since only a build tool knows where packages begin.
    spellings = [
        ".".join(parts[start:end])
        for start in range(len(module) + 1)
        for end in range(start + 1, len(parts) + 1)
    ]
    if not name:  # the module itself, which `module.*` covers too
        spellings += [f"{'.'.join(module[start:])}." for start in range(len(module))]
    patterns = config.expect.symbols
    return matches(path, patterns) or any(
        fnmatchcase(spelling, pattern) for spelling in spellings for pattern in patterns
    )


def expects_test(config: Config, path: str, test: str = "") -> bool:
    """Whether `expect.tests` names a test's file, its id, or the class or function of that id."""
    patterns = config.expect.tests
    if path and matches(path, patterns):
        return True
    return bool(test) and any(
        test == pattern
        or test.startswith((f"{pattern}::", f"{pattern}[", f"{pattern}/"))
        or fnmatchcase(test, pattern)
        for pattern in patterns
    )


def expects_config(config: Config, path: str) -> bool:
    return matches(path, config.expect.config)
