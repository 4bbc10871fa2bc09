"""Finds the imports that break `drift.layers` or `drift.forbid`."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from haltwright.model.config.judge import ARROW, Drift
from haltwright.model.errors import HaltwrightError
from haltwright.source.imports import import_graph
from haltwright.source.languages import language_of
from haltwright.source.languages.import_reader import Edge
from haltwright.source.paths import is_test_file
from haltwright.system.globs import matches
from haltwright.system.tree import Tree


@dataclass(frozen=True)
class Violation:
    edge: Edge
    rule: str  # the rule that it breaks, as a sentence

    def __str__(self) -> str:
        return f"It imports `{self.edge.name}`, but {self.rule}."


def violations(tree: Tree, drift: Drift) -> Iterator[Violation]:
    """Every import that breaks a rule. Tests may import anything."""
    bans = [tuple(map(str.strip, rule.split(ARROW))) for rule in drift.forbid]
    for path, edges in import_graph(tree).imports.items():
        own_bans = [ban for ban in bans if _depth(path, ban[0]) is not None]
        for edge in edges:
            if edge.kind in ("mention", "test"):
                continue
            rule = _broken_layer_rule(edge, drift.layers) or _broken_ban(edge, own_bans)
            if rule and not is_test_file(tree, path):
                yield Violation(edge, rule)


def require_known(drift: Drift, paths: Iterable[str]) -> None:
    """Refuses a rule that names no source file. One middle layer may be yet to be written."""
    code = [path for path in paths if language_of(path)]
    importers = [rule.partition(ARROW)[0].strip() for rule in drift.forbid]
    names = dict.fromkeys([*drift.layers, *importers])
    missing = [name for name in names if all(_depth(path, name) is None for path in code)]
    for name in missing:
        words = {word for path in code for word in re.split("[/.]", path)}
        last_word = re.findall(r"\w+", f"_ {name}")[-1]
        similar = get_close_matches(last_word, words, n=1, cutoff=0.75)
        if similar or len(missing) > 1 or name not in drift.layers[1:-1]:
            hint = (
                f"Did you mean `{similar[0]}`?" if similar else "Give a dotted package or a path."
            )
            raise HaltwrightError(f"drift: `{name}` names no source file. {hint}")


def _broken_layer_rule(edge: Edge, layers: tuple[str, ...]) -> str | None:
    own = _layer(edge.path, layers)
    if own is None or _layer(edge.target, layers) in (None, own, own + 1):
        return None
    allowed = f"only `{layers[own + 1]}`" if own + 1 < len(layers) else "no other layer"
    return f"`{layers[own]}` may import {allowed}"


def _broken_ban(edge: Edge, bans: list[tuple[str, ...]]) -> str | None:
    for importer, banned in bans:
        if _enters(edge, banned):
            return f"`{importer}` may not import `{banned}`"
    return None


def _enters(edge: Edge, package: str) -> bool:
    """Whether an import leads into a package from outside it."""
    if not edge.target:
        return bool(re.match(rf"{re.escape(package)}($|[./:])", edge.name))
    return _depth(edge.target, package) is not None and _depth(edge.path, package) is None


@functools.lru_cache(maxsize=2**16)
def _layer(path: str, layers: tuple[str, ...]) -> int | None:
    """The index of the layer that holds a file: the outermost, and then the most precise."""
    places = [(_depth(path, name), -len(name), index) for index, name in enumerate(layers)]
    holding = [place for place in places if place[0] is not None]
    return min(holding)[2] if path and holding else None


def _depth(path: str, package: str) -> int | None:
    """How many folders, such as `src/main/java`, precede a package in a path; None if absent."""
    if package == "*" or matches(path, [package]):
        return 0
    parts = re.split(r"::|[./]", package.removeprefix("crate::").strip("/").replace("-", "_"))
    pattern = "/(?:src/)?".join(re.escape(part).replace(r"\*", "[^/]*") for part in parts)
    stem = f"/{path.rpartition('.')[0]}/".replace("-", "_")
    found = re.search(f"/{pattern}/", stem)
    return stem.count("/", 0, found.start()) if found else None
