"""Reads the codemod that a solver's reply names, before its scratch folder is emptied."""

import os
import re
from pathlib import Path

from haltwright.checks.measures import language_name
from haltwright.model.codemod import SCRIPT_NAME, Codemod
from haltwright.model.config.checks import Check
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.model.reply import CodemodOffer, Reply
from haltwright.model.text import one_line
from haltwright.source import patterns
from haltwright.source.languages import all_languages
from haltwright.system.secrets import redact

LARGEST_CODEMOD = 64 * 2**10
_HOLDS_SECRET = "it holds what looks like a secret, so it cannot be stored as it is"


def capture_codemod(role: str, reply: Reply | None, scratch: Path) -> tuple[Codemod | None, str]:
    """Return the codemod exactly as it will run, or else why the one on offer is dropped."""
    offer = reply.codemod if reply and role == "solver" else None
    if not offer:
        return None, ""
    try:
        if offer.script and offer.pattern:
            raise HaltwrightError("give `script` or `pattern`, not both")
        codemod = _read_script(offer.script, scratch) if offer.script else _read_rewrite(offer)
        if len(codemod.text.encode()) > LARGEST_CODEMOD:
            raise HaltwrightError(f"it is larger than {LARGEST_CODEMOD // 2**10} KB")
        if redact(codemod.text) != codemod.text:
            raise HaltwrightError(_HOLDS_SECRET)
    except HaltwrightError as error:
        return None, one_line(str(error), 300)
    return codemod, ""


def _read_script(name: str, scratch: Path) -> Codemod:
    try:
        path = (scratch / name.removeprefix("$HALTWRIGHT_SCRATCH/")).resolve()
        if not (path.is_relative_to(scratch.resolve()) and path.is_file()):
            raise HaltwrightError(f"there is no file `{name}` in HALTWRIGHT_SCRATCH")
        if path.stat().st_size > LARGEST_CODEMOD:
            raise HaltwrightError(f"`{name}` is larger than {LARGEST_CODEMOD // 2**10} KB")
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise HaltwrightError(f"`{name}` is not UTF-8 text, so nobody could review it") from None
    except (OSError, RuntimeError, ValueError) as error:  # also a loop of links, or a NUL
        raise HaltwrightError(f"cannot read `{name}`: {error}") from None
    if not text.strip() or "\0" in text:
        raise HaltwrightError(f"`{name}` is empty, or is not text")
    if not (text.startswith("#!") or os.access(path, os.X_OK)):
        raise HaltwrightError(f"`{name}` does not begin with `#!`, and is not executable")
    return Codemod(name=path.name if re.match(SCRIPT_NAME, path.name) else "codemod", script=text)


def _read_rewrite(offer: CodemodOffer) -> Codemod:
    if not (offer.language and offer.pattern) or offer.rewrite is None:
        raise HaltwrightError("it needs a `script`, or a `language`, a `pattern` and a `rewrite`")
    if "[redacted]" in offer.pattern + offer.rewrite:  # replies are redacted before they are read
        raise HaltwrightError(_HOLDS_SECRET)
    language = language_name(Check(pattern=offer.pattern, language=offer.language))
    if language not in all_languages():
        advice = did_you_mean(language, all_languages())
        raise HaltwrightError(f"unknown language `{language}`. {advice}")
    patterns.validate(offer.pattern, offer.rewrite, all_languages()[language])
    return Codemod(language=language, pattern=offer.pattern, rewrite=offer.rewrite)
