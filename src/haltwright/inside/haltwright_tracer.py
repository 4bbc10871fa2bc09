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
from typing import Any, Dict, Tuple

Spans = Dict[int, Tuple[str, str]]  # for each line, the key and name of the function that holds it

_MOST_INPUTS = 40  # of one function
_MOST_TRIES = 400
_LARGEST_INPUT = 20_000
# Flags of a code object. `inspect` has them too, but is slow to import into every process.
_CO_VARARGS, _CO_VARKEYWORDS = 0x4, 0x8
_CO_CAN_PAUSE = 0x20 | 0x80 | 0x200  # a generator, a coroutine or an async generator
_UNITTEST = os.path.join("unittest", "case.py")
_write, _dumps, _pickle = os.write, json.dumps, pickle.dumps  # a test may replace them


class Tracer:
    """`files` gives each file's functions as `[key, name, first line, last line]`."""

    def __init__(self, folder: str, files: dict[str, list[Any]], lines: bool) -> None:
        path = os.path.join(folder, f"{uuid.uuid4().hex}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._files = {os.path.realpath(name): _by_line(spans) for name, spans in files.items()}
        self._wants_lines = lines
        self._spans: dict[str, Spans] = {}  # by the name under which a file was loaded
        self._written: set[tuple[object, ...]] = set()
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
            self._record_call(key, frame)
        return self._line_tracer(key) if self._wants_lines else None

    def _spans_of(self, name: str) -> Spans:
        try:
            return self._files.get(os.path.realpath(name), {}) if name.endswith(".py") else {}
        except Exception:  # the file system may be a test's fake one
            return {}

    def _line_tracer(self, key: str) -> Any:
        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                self._write_once("line", key, frame.f_lineno)
            return on_line

        return on_line

    def _record_call(self, key: str, frame: FrameType) -> None:
        if not self._written:
            settings = os.environ.get("DJANGO_SETTINGS_MODULE", "")
            self._write_once(
                "python", sys.executable, os.pathsep.join(map(str, sys.path)), settings
            )
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0] or self._test
        self._write_once("test", key, test)
        self._record_input(key, test, frame)

    def _record_input(self, key: str, test: str, frame: FrameType) -> None:
        inputs = self._inputs.setdefault(key, set())
        tries = self._tries[key] = self._tries.get(key, 0) + 1
        # The calls of one test, such as a recursion's, must leave room for those of the next.
        tries_in_test = self._tries[key + test] = self._tries.get(key + test, 0) + 1
        if test and tries_in_test > _MOST_INPUTS // 8:
            self._tries[key] -= 1
        elif len(inputs) < _MOST_INPUTS and tries <= _MOST_TRIES:
            try:
                data = _pickle(_arguments(frame.f_code, frame.f_locals), 4)
            except Exception:
                data = b""
            if 0 < len(data) <= _LARGEST_INPUT:
                inputs.add(data)
                self._write_once("input", key, base64.b64encode(data).decode())
            else:  # a failed try is slow, and the next one seldom succeeds, so it counts for many
                self._tries[key] += _MOST_TRIES // _MOST_INPUTS

    def _write_once(self, *record: object) -> None:
        if record not in self._written:
            self._written.add(record)
            _write(self._file, _dumps(record).encode() + b"\n")


def _by_line(spans: list[Any]) -> Spans:
    functions: Spans = {}
    for key, name, first, last in reversed(spans):
        functions.update(dict.fromkeys(range(first, last + 1), (key, name)))
    return functions


def _is_starting(frame: FrameType) -> bool:
    """Whether this is a real call. Python also reports one when a generator resumes."""
    if not frame.f_code.co_flags & _CO_CAN_PAUSE or frame.f_lasti < 0:
        return True
    import opcode

    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return opcode.opname[operation] == "RESUME" and not argument & 3


def _arguments(code: CodeType, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    names = iter(code.co_varnames)
    args = [values[next(names)] for _ in range(code.co_argcount)]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    kwargs = {name: values[name] for name in keywords}
    if code.co_flags & _CO_VARARGS:
        args += values[next(names)]
    if code.co_flags & _CO_VARKEYWORDS:
        kwargs.update(values[next(names)])
    if code.co_name == "__init__":
        del args[:1]  # the class is called in its place
    return args, kwargs


def attach() -> None:
    with open(os.environ["HALTWRIGHT_TRACE"], encoding="utf-8") as file:
        tracer = Tracer(**json.load(file)).on_call
    threading.settrace(tracer)
    sys.settrace(tracer)
    # Coverage and doctest would put their own tracers in its place.
    os.environ["COVERAGE_CORE"] = "pytrace"
    install = sys.settrace
    sys.settrace = lambda _: install(tracer)
