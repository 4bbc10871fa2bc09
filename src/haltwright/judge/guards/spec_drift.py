"""An OpenAPI spec under `drift.openapi` or `drift.openapi_run` changes in meaning.

[Drift](drift.md#specs) lists what counts as meaning.

Why: clients rely on the spec, and their tests are not in this repository.

Example: `GET /orders/{id}` loses its `404` response.

Passes: a spec that is reordered or reworded; a component that is renamed or inlined.

To allow: set `[rules.spec-drift]` for the spec's path.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.model.errors import HaltwrightError
from haltwright.source.openapi import differences
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.graph import SpecGraph
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.text import Unreadable
from haltwright.system.tree import Tree

_SUFFIXES = (".yaml", ".yml", ".json")  # a spec may refer to any such file
_USUAL_NAME = re.compile(r"(^|/)(openapi|swagger)\.(ya?ml|json)$")
# Matched as text, so that a malformed spec is still known for one and reported.
_VERSION_KEY = re.compile(r"""(openapi|swagger)["']?\s*:\s*["']?\d""")


@guard("spec-drift", "reject", "Clients rely on the spec: keep the interface as it was.")
def spec_drift(change: Change) -> Iterator[Breach]:
    patterns = change.config.drift.openapi
    if not patterns:
        return
    for pattern in patterns:
        if not any(matches(path, [pattern]) for path in (*change.base.files, *change.head.files)):
            raise HaltwrightError(f"drift.openapi: `{pattern}` names no file")
    if any(path.endswith(_SUFFIXES) or matches(path, patterns) for path in change.files):
        yield from file_breaches(change, named_specs(change.base, patterns))


def named_specs(tree: Tree, patterns: Iterable[str]) -> list[str]:
    """The specs that match, without the files that they refer to, which may match too."""
    paths = [path for path in tree.files if matches(path, patterns)]
    return [path for path in paths if _VERSION_KEY.search(tree.text(path))] or paths


def usual_specs(tree: Tree) -> list[str]:
    """The readable specs that have a usual name. Nobody listed them, so a bad one is no error."""
    paths = []
    for path in tree.files:
        if _USUAL_NAME.search(path) and not is_test_path(path):
            with suppress(Unreadable):
                _read_spec(tree, path)
                paths.append(path)
    return paths


def file_breaches(change: Change, paths: Iterable[str]) -> Iterator[Breach]:
    """Compare each of the base's spec files with the head's, following a rename."""
    for path in paths:
        new_path = path if path in change.head.files else change.moves.files.get(path, path)
        read_new = partial(_read_spec, change.head, new_path)
        yield from compare_specs(_read_spec(change.base, path), read_new, new_path)


def compare_specs(old: SpecGraph, read_new: Callable[[], SpecGraph], path: str) -> list[Breach]:
    try:
        return [Breach(what, file, line) for file, line, what in differences(old, read_new())]
    except Unreadable as error:
        return [Breach(f"The spec can no longer be read: {error}", path, subject="unreadable")]


def _read_spec(tree: Tree, path: str) -> SpecGraph:
    return SpecGraph(Documents(path, tree.read))
