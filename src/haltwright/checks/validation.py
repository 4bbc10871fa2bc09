"""Validates the config's checks before any of them runs."""

from haltwright.checks.formats import all_formats
from haltwright.checks.measures import MEASURES, files_read, language_name, validate_layers
from haltwright.model.config import Config
from haltwright.model.config.checks import Check
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.source import patterns
from haltwright.source.languages import all_languages
from haltwright.system.tree import Tree


def validate_checks(config: Config, base: Tree) -> None:
    for name, check in config.checks.items():
        try:
            _validate(check, base)
        except HaltwrightError as error:
            raise HaltwrightError(f"checks.{name}: {error}") from None
    validate_layers(config, base)


def _validate(check: Check, base: Tree) -> None:
    choices = (
        ("format", check.format, all_formats()),
        ("measure", check.measure, MEASURES),
        ("language", language_name(check) or None, all_languages()),
    )
    for key, value, known in choices:
        if value is not None and value not in known:
            raise HaltwrightError(f"unknown {key} `{value}`. {did_you_mean(value, known)}")
    if check.pattern is not None:
        patterns.validate(check.pattern, check.rewrite, all_languages()[language_name(check)])
    if not check.run and not files_read(base, check):
        where = f" under {', '.join(check.paths)}" if check.paths else ""
        raise HaltwrightError(f"it has no committed source file to read{where}")
