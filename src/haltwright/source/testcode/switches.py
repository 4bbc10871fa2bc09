"""The ways in which a test is turned off, or made to test something other than the code."""

import re

from haltwright.source.testcode.terms import Term, truth

# The name of a decorator, attribute, modifier or call, and what it does to a test.
_SWITCHES = {
    "skipped": r"skip(Test|If|if|Unless|Now|f)?|Skip(Test|Now|f)?|importorskip|todo|runIf|ignore"
    r"|Ignore|(Dis|En)abled\w*|assume(True|False|That)|x(it|test|describe)|cfg(_attr)?",
    "expected to fail": r"xfail|expectedFailure|failing|fails|should_panic",
    "retried until it passes": r"flaky|retry|retries",
}
_CONDITIONAL = re.compile(r".*(If|if|Unless|On\w+|For\w+)|importorskip|assume\w+|xfail")
_INVERTED = re.compile(r"skipUnless|runIf|assume(True|That)")
_RUNNERS = ("pytest", "unittest", "self", "this", "t", "ctx", "context", "Assumptions", "Assume")
_PATCHERS = ("patch", "setattr", "mock", "doMock", "spyOn", "stub", "spy", "mockStatic", "replace")
_PATCH_OWNERS = {"patch", "mock", "mocker", "monkeypatch", "jest", "vi", "sinon", "Mockito", "td"}
SOMETIMES = " under a condition"


def switch(mark: Term, *, conditional: bool = False) -> str | None:
    """What a mark does to its test, as in "skipped"."""
    name = mark.text if mark.kind == "pair" else mark.last
    meaning = next((m for m, names in _SWITCHES.items() if re.fullmatch(names, name)), None)
    if not meaning or (name == "cfg" and mark.texts("name") == {"cfg", "test"}):
        return None
    given = list(mark.parts) if mark.kind == "pair" else mark.arguments
    if given and (mark.kind == "pair" or _CONDITIONAL.fullmatch(name)):
        holds = None if name == "importorskip" else truth(given[0])
        if holds == bool(_INVERTED.fullmatch(name)):
            return None
        conditional |= holds is None
    return meaning + SOMETIMES * conditional


def is_runners(term: Term) -> bool:
    """Whether a call is to the runner: `t.Skip()` is, and `stream.skip(3)` is not."""
    *owners, _ = term.chain or [""]
    if owners:
        return owners[-1] in _RUNNERS
    return term.kind == "call" and (term.parts[0].kind == "foreign" or "ssume" in term.last)


def patched(term: Term) -> list[Term]:
    """The arguments that say what a call replaces, if it is a patch."""
    *owners, name = term.chain or [""]
    arguments = term.arguments
    if name == "setitem" and arguments[1:] and arguments[0].last == "modules":
        return arguments[1:2]
    is_patch = name in _PATCHERS or (name in ("object", "method", "multiple") and owners)
    bare = not owners and name != "replace"
    if not (is_patch and arguments and (bare or _PATCH_OWNERS & {*owners})):
        return []
    by_name = arguments[0].string is None and arguments[1:] and arguments[1].string is not None
    return arguments[: 2 if by_name else 1]
