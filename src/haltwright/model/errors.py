"""The errors that end a command, and a helper for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class HaltwrightError(Exception):
    """Work could not start or be measured. The message says why, and what to do next."""


class NeedsPerson(HaltwrightError):
    """Work did not start, since a person must approve or answer something first."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Suggest the nearest known word, or list them all when none is near."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."
