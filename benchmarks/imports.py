"""The import graph against grimp on Django and dependency-cruiser on rxjs, and its speed."""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ruff import find_ruff_bin

from examples.packages import checkout, commit_all
from haltwright.source.imports import import_graph
from haltwright.system.repository import Repository
from tests.support.project import HALTWRIGHT
from tests.support.tools import npm

Edges = set[tuple[str, str]]

RUNS = 5
DJANGO = "django==5.2.7"
GRIMP = """
import grimp, json
graph = grimp.build_graph("django", cache_dir=None)
imported = graph.find_modules_directly_imported_by
print(json.dumps([[a, b] for a in graph.modules for b in imported(a)]))
"""


def ours(folder: Path, under: str) -> Edges:
    """Without names in strings, which the other tools do not follow."""
    repository = Repository.discover(folder)
    edges = import_graph(repository.tree(repository.require("HEAD"))).edges
    return {(e.path, e.target) for e in edges if e.kind != "mention" and e.path.startswith(under)}


def output(folder: Path, *command: object) -> bytes:
    return subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True).stdout


def agreement(name: str, mine: Edges, theirs: Edges) -> None:
    print(f"{name}: {len(theirs)} edges; we lack {len(theirs - mine)} and add {len(mine - theirs)}")


def speed(folder: Path, commands: dict[str, list[object]]) -> None:
    """Medians of whole processes, which take turns so that all meet the same load."""
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            started, used = time.monotonic(), _children_seconds()
            output(folder, *command)
            times[name].append((time.monotonic() - started, _children_seconds() - used))
    for name, runs in times.items():
        wall, processor = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: {wall:.2f} s, {processor:.2f} s of processor time")


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def django(folder: Path) -> None:
    def module(path: str) -> str:
        return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    checkout(DJANGO, folder)
    mine = {(module(a), module(b)) for a, b in ours(folder, "django/") if a.endswith(".py")}
    theirs = json.loads(output(folder, sys.executable, "-c", GRIMP))
    agreement("Django 5.2.7, grimp", mine, set(map(tuple, theirs)))
    scope = [HALTWRIGHT, "scope", "django/contrib/auth"]
    speed(folder, {"scope": scope, "ruff": [find_ruff_bin(), "analyze", "graph", "--quiet"]})


def rxjs(folder: Path) -> None:
    pins = {"rxjs": "7.8.1", "dependency-cruiser": "16.10.4", "typescript": "5.6.3"}
    modules = npm("cruiser", pins) / "node_modules"
    shutil.copytree(modules / "rxjs" / "src", folder / "src")
    commit_all(folder, "rxjs")
    options = ["--no-config", "--ts-pre-compilation-deps", "--output-type", "json"]
    report = json.loads(output(folder, modules / ".bin" / "depcruise", "src", *options))
    theirs = {
        (module["source"], each["resolved"])
        for module in report["modules"]
        for each in module["dependencies"]
        if not each["couldNotResolve"]
    }
    agreement("rxjs 7.8.1, dependency-cruiser", ours(folder, "src/"), theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rxjs(Path(scratch, "rxjs"))
        django(Path(scratch, "django"))
