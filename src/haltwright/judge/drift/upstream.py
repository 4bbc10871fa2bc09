"""A campaign works to the spec and the plan that it froze. Others may since have changed them."""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.spec_drift import file_breaches, named_specs
from haltwright.judge.rules import Breach
from haltwright.model.config import Config
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_PROGRESS = re.compile(r"""\[[ xX~/!-]\]|"(passes|done|completed)":\s*\w+""")


def upstream_breaches(
    repository: Repository, config: Config, branch: str | None, base: str, head: str
) -> Iterator[Breach]:
    """What the branch that a campaign began on, or the one that it tracks, has changed since."""
    is_to_spec = config.spec or config.protocol == "spec"
    names = [f"refs/heads/{branch}", f"{branch}@{{upstream}}"] if branch else []
    for tip in dict.fromkeys(filter(None, map(repository.resolve, names))):
        if repository.is_ancestor(tip, head) or not repository.is_ancestor(base, tip):
            continue
        if head != base and repository.is_ancestor(head, tip):
            continue  # the campaign has been merged
        change = Change.between(repository, config, base, tip)
        since = f"on `{branch}` (at {tip[:7]}) since the campaign `{config.name}` froze it"
        for kind, path in (
            ("spec", config.spec_path if is_to_spec else None),
            ("plan", config.plan),
        ):
            if path and path in change.files:
                theirs, ours = _said(change.head, path), _said(repository.tree(head), path)
                if theirs not in (ours, _said(change.base, path)):
                    yield Breach(f"The {kind} has changed {since}.", path, 1)
        for each in file_breaches(change, named_specs(change.base, config.drift.openapi)):
            yield Breach(f"The OpenAPI spec has changed {since}: {each.what}", each.path, each.line)


def _said(tree: Tree, path: str) -> list[str]:
    """A ticked box or a rewrapped line says nothing new."""
    return _PROGRESS.sub("", tree.text(path)).split()
