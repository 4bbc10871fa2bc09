"""The HTTP interface must stay as its OpenAPI spec has it, in a file or printed by a command."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.runs import remembered_output
from haltwright.judge.rules import Breach, guard
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import tail
from haltwright.source.openapi import differences
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.meaning import Meaning
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.process import Finished
from haltwright.system.text import Unreadable
from haltwright.system.tree import Tree

_SUFFIXES = (".yaml", ".yml", ".json")
_USUAL_NAME = re.compile(r"(^|/)(openapi|swagger)\.(ya?ml|json)$")
_PRINTED = "its output"


@guard("spec-drift", "reject", "Clients rely on the spec: keep the interface as it was.")
def spec_drift(change: Change) -> Iterator[Breach]:
    patterns = change.config.drift.openapi
    for pattern in patterns:
        if not any(matches(p, [pattern]) for t in (change.base, change.head) for p in t.files):
            raise HaltwrightError(f"drift.openapi: `{pattern}` names no file")
    if patterns and any(p.endswith(_SUFFIXES) or matches(p, patterns) for p in change.files):
        yield from file_breaches(change, named_specs(change.base, patterns))


def named_specs(tree: Tree, patterns: Iterable[str]) -> list[str]:
    """A pattern may also cover the files that a spec refers to."""
    found = [path for path in tree.files if matches(path, patterns)]
    return [path for path in found if _is_spec(tree, path)] or found


def usual_specs(tree: Tree) -> list[str]:
    """The specs that are known by their names. Nobody asked for them, so a bad one is no error."""
    found = []
    for path in filter(_USUAL_NAME.search, tree.files):
        with suppress(Unreadable):
            _stored(tree, path)
            found += [] if is_test_path(path) else [path]
    return found


def _is_spec(tree: Tree, path: str) -> bool:
    return bool(re.search(r"""(openapi|swagger)["']?\s*:\s*["']?\d""", tree.text(path)))


def file_breaches(change: Change, paths: Iterable[str]) -> Iterator[Breach]:
    for path in paths:
        old = _stored(change.base, path)
        now = path if path in change.head.files else change.moves.files.get(path, path)
        yield from _breaches(old, partial(_stored, change.head, now), now)


def generated_breaches(meter: Meter, change: Change) -> Iterator[Breach]:
    for command in change.config.drift.openapi_run:
        try:
            old = _printed(remembered_output(meter, change.base, command), change.base)
        except Unreadable as error:
            raise HaltwrightError(f"drift.openapi_run: `{command}`: {error}") from None
        finished = remembered_output(meter, change.head, command)
        for breach in _breaches(old, partial(_printed, finished, change.head), ""):
            yield Breach(f"In the spec that `{command}` prints: {breach.what}")


def _stored(tree: Tree, path: str) -> Meaning:
    return Meaning(Documents(path, tree.read))


def _printed(finished: Finished, tree: Tree) -> Meaning:
    if finished.code or finished.cut_short:
        how = finished.cut_short or f"exited with {finished.code}"
        raise Unreadable(f"it {how}:\n{tail(finished.log)}")
    printed = {_PRINTED: finished.stdout.encode()}
    documents = Documents(_PRINTED, lambda path: printed.get(path, tree.read(path)))
    # A generator makes these ids from the names of functions, which a refactoring may change.
    return Meaning(documents, ignored=["operationId"])


def _breaches(old: Meaning, new: Callable[[], Meaning], path: str) -> list[Breach]:
    try:
        return [Breach(each.what, each.path, each.line) for each in differences(old, new())]
    except Unreadable as error:
        return [Breach(f"The spec can no longer be read: {error}", path, subject="unreadable")]
