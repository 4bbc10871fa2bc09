"""The parts of `spec-drift` that need more than two trees: printed specs, and upstream changes."""

import functools
import re
from collections.abc import Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.golden import run_on_tree
from haltwright.judge.guards.spec_drift import compare_specs, file_breaches, named_specs
from haltwright.judge.rules import Breach
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import tail
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.graph import SpecGraph
from haltwright.system.repository import Repository
from haltwright.system.text import Unreadable
from haltwright.system.tree import Tree

_OUTPUT_NAME = "its output"  # in place of a path, in messages
_PROGRESS_MARK = re.compile(r"""\[[ xX~/!-]\]|"(passes|done|completed)":\s*\w+""")
_run_once = functools.lru_cache(maxsize=16)(run_on_tree)  # one step's head is the next one's base


def printed_spec_breaches(meter: Meter, change: Change) -> Iterator[Breach]:
    """Compare the specs that each `drift.openapi_run` command prints on the two trees."""
    for command in change.config.drift.openapi_run:
        try:
            old = _printed_spec(meter, change.base, command)
        except Unreadable as error:
            raise HaltwrightError(f"drift.openapi_run: `{command}`: {error}") from None
        read_new = functools.partial(_printed_spec, meter, change.head, command)
        for breach in compare_specs(old, read_new, ""):
            yield Breach(f"In the spec that `{command}` prints: {breach.what}")


def _printed_spec(meter: Meter, tree: Tree, command: str) -> SpecGraph:
    finished = _run_once(meter, tree, command)
    if finished.code or finished.cut_short:
        how = finished.cut_short or f"exited with {finished.code}"
        raise Unreadable(f"it {how}:\n{tail(finished.log)}")
    printed = {_OUTPUT_NAME: finished.stdout.encode()}
    documents = Documents(_OUTPUT_NAME, lambda path: printed.get(path, tree.read(path)))
    # A generator makes these ids from the names of functions, which a refactoring may change.
    return SpecGraph(documents, ignored=["operationId"])


def upstream_breaches(
    repository: Repository, config: Config, branch: str | None, base: str, head: str
) -> Iterator[Breach]:
    """Changes to a campaign's frozen plan and specs on its base branch, or that one's upstream."""
    if not branch:
        return
    documents = {"plan": config.plan}
    if config.spec or config.protocol == "spec":
        documents = {"spec": config.spec_path, **documents}
    revisions = (f"refs/heads/{branch}", f"{branch}@{{upstream}}")
    for tip in dict.fromkeys(map(repository.resolve, revisions)):
        if not tip or repository.is_ancestor(tip, head) or not repository.is_ancestor(base, tip):
            continue
        if head != base and repository.is_ancestor(head, tip):
            continue  # the campaign has been merged
        change = Change.between(repository, config, base, tip)
        since = f"on `{branch}` (at {tip[:7]}) since the campaign `{config.name}` froze it"
        for kind, path in documents.items():
            if path and path in change.files:
                known = (_words(repository.tree(head), path), _words(change.base, path))
                if _words(change.head, path) not in known:
                    yield Breach(f"The {kind} has changed {since}.", path, 1)
        for breach in file_breaches(change, named_specs(change.base, config.drift.openapi)):
            what = f"The OpenAPI spec has changed {since}: {breach.what}"
            yield Breach(what, breach.path, breach.line)


def _words(tree: Tree, path: str) -> list[str]:
    """A document's words, which stay the same when a box is ticked or a line is rewrapped."""
    return _PROGRESS_MARK.sub("", tree.text(path)).split()
