"""One call, and all that can be seen of it."""

from __future__ import annotations

import dis
import inspect
import io
import random
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, Callable

from .confinement import Confinement, Refused
from .values import Codec, shown

_WAITING_SECONDS = 10


class TooSlow(BaseException):
    """The call used up its processor time, which does not depend on the machine's load."""


class Stalled(BaseException):
    """The call is waiting for something."""


def _with_waiting(seconds: float) -> float:
    """The time by the clock in which some processor time is had, even on a loaded machine."""
    return _WAITING_SECONDS + 20 * seconds


class Allowance:
    """Processor time for many calls. Code that only waits uses it up too, more slowly."""

    def __init__(self, seconds: float) -> None:
        self._used_by = time.process_time() + seconds
        self._ends_at = time.monotonic() + _with_waiting(seconds)

    def lasts(self) -> bool:
        return time.process_time() < self._used_by and time.monotonic() < self._ends_at


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def interrupt(number: int, _: object) -> None:
        raise TooSlow if number == signal.SIGVTALRM else Stalled

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.signal(signal.SIGALRM, interrupt)
    # Both repeat, since the code may swallow the first interruption.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.5)
    signal.setitimer(signal.ITIMER_REAL, _with_waiting(seconds), 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


class Caller:
    def __init__(self, function: Callable[..., Any], codec: Codec, guard: Confinement) -> None:
        self._function, self._codec, self._guard = function, codec, guard

    def outcome(self, data: bytes, seconds: float) -> dict[str, Any]:
        """Its `kind` is returned, raised, failed, refused, endless or unknown."""
        self._guard.refused = ""
        random.seed(0)
        try:
            with time_limit(seconds), redirect_stdout(io.StringIO()) as printed:
                found = self._call(data)
            found["printed"] = self._codec.text(printed.getvalue())
        except TooSlow:
            found = {"kind": "endless", "summary": "does not finish"}
        except (Exception, Refused, Stalled):  # the input does not load, or the result is opaque
            found = {"kind": "unknown"}
        if self._guard.refused:
            return {"kind": "refused", "summary": f"tries {self._guard.refused}"}
        return found

    def _call(self, data: bytes) -> dict[str, Any]:
        codec = self._codec
        args, kwargs = codec.loads(data)
        try:
            value = _awaited(self._function(*args, **kwargs))
            result = codec.plain(value)
            said = shown(result[1:] if isinstance(value, Iterator) else value)
            verb = "yields" if isinstance(value, Iterator) else "returns"
            found = {"kind": "returned", "result": result, "summary": f"{verb} {said}"}
        except (Exception, SystemExit) as error:
            # Python words its own errors after the code's details, so only their type counts.
            kind = "raised" if _is_deliberate(error) else "failed"
            said = f"raises {type(error).__name__}({str(error)[:200]!r})"
            found = {"kind": kind, "result": codec.name(type(error)), "summary": said}
            found["message"] = codec.text(str(error))
        values = [*args, *kwargs.values()]
        found["arguments"] = [{} if isinstance(v, Iterator) else codec.plain(v) for v in values]
        found["after"] = ", ".join(map(shown, values))[:300]
        return found


def _awaited(value: Any) -> Any:
    if not inspect.iscoroutine(value):
        return value
    try:
        for _ in range(100):
            value.send(None)
    except StopIteration as stop:
        return stop.value
    raise Stalled


def _is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` statement threw it, outside the standard library."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or last.tb_frame.f_code.co_filename.startswith(
        ("<", dis.__file__[: -len("dis.py")])
    ):
        return False
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
