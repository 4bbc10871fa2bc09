"""What keeps a failed assertion from failing its test."""

import re

from haltwright.source.testcode.terms import Term, truth

_PYTHON = {"AssertionError", "Exception", "BaseException", "failureException"}
_JAVA = {"AssertionError", "AssertionFailedError", "Error", "Throwable"}
# These run a callback after the test has ended, or keep its failure to themselves.
_DETACHING = re.compile(r"set(Timeout|Interval|Immediate)|nextTick|catch_unwind|Thread|Timer")


def catches_failures(types: Term, language: str) -> bool:
    """Whether a handler for these would catch a failed assertion."""
    names = types.texts("name", "member")
    if language == "python":
        return not types.parts or bool(names & _PYTHON)
    return language != "java" or bool(names & _JAVA)


def muffles(helper: Term, language: str) -> bool:
    """Whether a decorator or context manager of the tests' own hides the failures inside it."""
    inside = list(helper.walk())
    if any(it.kind in ("throw", "assert") or it.last == "fail" for it in inside):
        return False
    exits = (it for it in inside if (it.kind, it.text) == ("function", "__exit__"))
    answers = (
        part for each in exits for it in each.walk() if it.kind == "return" for part in it.parts
    )
    return any(truth(it) is not False for it in answers) or any(
        catches_failures(it.parts[0] if it.kind == "catch" else it, language)
        for it in inside
        if it.kind == "catch" or (it.kind == "call" and it.last == "suppress")
    )


def detaches(call: Term) -> bool:
    """Whether a failure inside a call's arguments, or in the promise before it, goes unheard."""
    if call.last == "catch" and call.arguments:
        handler = call.arguments[0]
        return handler.kind == "function" and not handler.parts[1].parts
    return bool(_DETACHING.fullmatch(call.last))
