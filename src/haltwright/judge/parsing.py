"""Where tree-sitter finds a syntax error, the real compiler or runner has the last word."""

from collections.abc import Iterable

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.guards.broken import syntax_error
from haltwright.model.measurement import Measurement, Unmeasured
from haltwright.model.verdict import Objection

_NONSENSE = b") ] }\n"


def is_disputable(objection: Objection) -> bool:
    """Python's syntax is judged by real parsers, and the rest by grammars that lag behind."""
    return objection.rule == syntax_error.name and not objection.path.endswith((".py", ".pyi"))


def upheld(meter: Meter, change: Change, objections: Iterable[Objection]) -> list[Objection]:
    """Those on files that no check reads. It is for a change that the checks have passed."""
    return [each for each in objections if not _is_parsed(meter, change, each.path)]


def _is_parsed(meter: Meter, change: Change, path: str) -> bool:
    """Whether some command does worse once the file surely has a syntax error."""
    head = change.head.commit
    broken = change.repository.write(head, {path: _NONSENSE + (change.head.read(path) or b"")})
    commands = (name for name in meter.names if change.config.checks[name].run)
    return any(_is_worse(meter.require(head, it), meter.measure(broken, it)) for it in commands)


def _is_worse(usual: Measurement, broken: Measurement | Unmeasured) -> bool:
    if isinstance(broken, Unmeasured):
        return True
    if usual.kind == "tests":
        return broken.passed < usual.passed
    return bool(broken.exit_code) and not usual.exit_code
