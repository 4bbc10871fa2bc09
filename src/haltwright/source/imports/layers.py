"""The imports that break `drift.layers` or `drift.forbid`."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from haltwright.model.config.judge import ARROW, Drift
from haltwright.model.errors import HaltwrightError
from haltwright.source.imports.graph import Graph
from haltwright.source.languages import language_of
from haltwright.source.languages.import_reader import Edge
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches


@dataclass(frozen=True)
class Violation:
    edge: Edge
    rule: str  # the rule that it breaks, as a sentence

    def __str__(self) -> str:
        return f"It imports `{self.edge.name}`, but {self.rule}."


def violations(graph: Graph, drift: Drift) -> Iterator[Violation]:
    """Tests may import anything."""
    layers = drift.layers
    bans = [tuple(map(str.strip, rule.split(ARROW))) for rule in drift.forbid]
    for path, edges in graph.imports.items():
        if is_test_path(path):
            continue
        upper = _layer(path, layers)
        banned = [ban for ban in bans if _position(path, ban[0]) is not None]
        for edge in (edge for edge in edges if edge.kind != "mention"):
            lower = _layer(edge.target, layers)
            if upper is not None and lower not in (None, upper, upper + 1):
                allowed = f"only `{layers[upper + 1]}`" if layers[upper + 1 :] else "no other layer"
                yield Violation(edge, f"`{layers[upper]}` may import {allowed}")
            elif ban := next((ban for ban in banned if _leads_into(edge, ban[1])), None):
                yield Violation(edge, f"`{ban[0]}` may not import `{ban[1]}`")


def require_known(drift: Drift, paths: Iterable[str]) -> None:
    """Refuse a name that nothing could ever break. A middle layer may be yet to be written."""
    code = [path for path in paths if language_of(path)]
    importers = [rule.partition(ARROW)[0].strip() for rule in drift.forbid]
    names = dict.fromkeys([*drift.layers, *importers])
    missing = [name for name in names if all(_position(path, name) is None for path in code)]
    words = {word for path in code for word in re.split("[/.]", path)} if missing else set()
    for name in missing:
        near = get_close_matches(re.findall(r"\w+", f"_ {name}")[-1], words, n=1, cutoff=0.75)
        if near or missing[1:] or name not in drift.layers[1:-1]:
            hint = f"Did you mean `{near[0]}`?" if near else "Give a dotted package or a path."
            raise HaltwrightError(f"drift: `{name}` names no source file. {hint}")


def _leads_into(edge: Edge, name: str) -> bool:
    if not edge.target:
        return bool(re.match(rf"{re.escape(name)}($|[./:])", edge.name))
    return _position(edge.target, name) is not None and _position(edge.path, name) is None


@functools.lru_cache(maxsize=2**16)
def _layer(path: str, layers: tuple[str, ...]) -> int | None:
    """Of the layers that hold a file, the outermost, and then the most precise."""
    places = [(_position(path, name), -len(name), index) for index, name in enumerate(layers)]
    found = [place for place in places if place[0] is not None]
    return min(found)[2] if path and found else None


def _position(path: str, name: str) -> int | None:
    """How deep in a path a package begins. Leading folders such as `src/main/java` are free."""
    if name == "*" or matches(path, [name]):
        return 0
    parts = re.split(r"::|[./]", name.removeprefix("crate::").strip("/").replace("-", "_"))
    pattern = "/(?:src/)?".join(re.escape(part).replace(r"\*", "[^/]*") for part in parts)
    stem = f"/{path.rpartition('.')[0]}/".replace("-", "_")
    found = re.search(f"/{pattern}/", stem)
    return stem.count("/", 0, found.start()) if found else None
