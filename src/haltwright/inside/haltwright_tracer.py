"""Records which tests call some functions, with which arguments, and which lines they run."""

from __future__ import annotations

import base64
import json
import os
import pickle
import sys
import threading
import uuid
from types import CodeType, FrameType
from typing import Any

_MOST_INPUTS = 40  # of one function
_MOST_TRIES = 400
_LARGEST_INPUT = 20_000
_HAS_REST, _HAS_KEYWORDS, _CAN_PAUSE = 0x4, 0x8, 0x20 | 0x80 | 0x200  # a code object's flags
_UNITTEST = os.path.join("unittest", "case.py")
_write, _dumps, _pickled = os.write, json.dumps, pickle.dumps  # a test may replace them


class Watch:
    """`files` gives each file's functions as `[key, name, first line, last line]`."""

    def __init__(self, folder: str, files: dict[str, list[Any]], lines: bool) -> None:
        path = os.path.join(folder, f"{uuid.uuid4().hex}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._files = {os.path.realpath(name): _by_line(spans) for name, spans in files.items()}
        self._wants_lines = lines
        self._spans: dict[
            str, dict[int, tuple[str, str]]
        ] = {}  # by the name under which a file was loaded
        self._said: set[tuple[object, ...]] = set()
        self._inputs: dict[str, set[bytes]] = {}
        self._tries: dict[str, int] = {}
        self._test = ""

    def on_call(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        spans = self._spans.get(code.co_filename)
        if spans is None:
            spans = self._spans[code.co_filename] = self._spans_of(code.co_filename)
        if not spans:
            if code.co_name == "run" and code.co_filename.endswith(_UNITTEST):
                self._test = getattr(frame.f_locals.get("self"), "_testMethodName", "")
            return None
        if code.co_firstlineno not in spans:
            return None
        key, name = spans[code.co_firstlineno]
        if code.co_name == name and _is_starting(frame):
            self._called(key, frame)
        return self._line_tracer(key) if self._wants_lines else None

    def _spans_of(self, name: str) -> dict[int, tuple[str, str]]:
        try:
            return self._files.get(os.path.realpath(name), {}) if name.endswith(".py") else {}
        except Exception:  # the file system may be a test's fake one
            return {}

    def _line_tracer(self, key: str) -> Any:
        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                self._say("line", key, frame.f_lineno)
            return on_line

        return on_line

    def _called(self, key: str, frame: FrameType) -> None:
        if not self._said:
            settings = os.environ.get("DJANGO_SETTINGS_MODULE", "")
            self._say("python", sys.executable, os.pathsep.join(map(str, sys.path)), settings)
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0] or self._test
        self._say("test", key, test)
        inputs = self._inputs.setdefault(key, set())
        tries = self._tries[key] = self._tries.get(key, 0) + 1
        # The calls of one test, such as a recursion's, must leave room for those of the next.
        here = self._tries[key + test] = self._tries.get(key + test, 0) + 1
        if test and here > _MOST_INPUTS // 8:
            self._tries[key] -= 1
        elif len(inputs) < _MOST_INPUTS and tries <= _MOST_TRIES:
            try:
                data = _pickled(_arguments(frame.f_code, frame.f_locals), 4)
            except Exception:
                data = b""
            if 0 < len(data) <= _LARGEST_INPUT:
                inputs.add(data)
                self._say("input", key, base64.b64encode(data).decode())
            else:  # these take longest to find out about, and the next is seldom any better
                self._tries[key] += _MOST_TRIES // _MOST_INPUTS

    def _say(self, *record: object) -> None:
        if record not in self._said:
            self._said.add(record)
            _write(self._file, _dumps(record).encode() + b"\n")


def _by_line(spans: list[Any]) -> dict[int, tuple[str, str]]:
    lines = ((range(first, last + 1), (key, name)) for key, name, first, last in reversed(spans))
    return {line: function for numbers, function in lines for line in numbers}


def _is_starting(frame: FrameType) -> bool:
    """A generator or a coroutine is also "called" each time that it goes on."""
    if not frame.f_code.co_flags & _CAN_PAUSE or frame.f_lasti < 0:
        return True
    import opcode

    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return opcode.opname[operation] == "RESUME" and not argument & 3


def _arguments(code: CodeType, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    names = iter(code.co_varnames)
    args = [values[next(names)] for _ in range(code.co_argcount)]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    kwargs = {name: values[name] for name in keywords}
    args += values[next(names)] if code.co_flags & _HAS_REST else ()
    kwargs.update(values[next(names)] if code.co_flags & _HAS_KEYWORDS else {})
    if code.co_name == "__init__":
        del args[:1]  # the class is called in its place
    return args, kwargs


def attach() -> None:
    with open(os.environ["HALTWRIGHT_TRACE"], encoding="utf-8") as file:
        tracer = Watch(**json.load(file)).on_call
    threading.settrace(tracer)
    sys.settrace(tracer)
    # Coverage and doctest would put their own tracers in its place.
    os.environ["COVERAGE_CORE"] = "pytrace"
    install = sys.settrace
    sys.settrace = lambda _: install(tracer)
