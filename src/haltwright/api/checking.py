"""`check`: judge one change, by rules that the change cannot have written."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from haltwright.api.settings import overlaid, with_settings
from haltwright.checks.cache import Cache
from haltwright.checks.canary import canary
from haltwright.checks.detection import detect
from haltwright.checks.meter import Meter
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.judge.judge import judge
from haltwright.judge.policy import validate_rules
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.verdict import Verdict
from haltwright.source.documents import parse_toml
from haltwright.system.reading import decode, read_document
from haltwright.system.repository import Repository


@dataclass(frozen=True)
class Subject:
    """A change, and the config that it is judged by."""

    repository: Repository
    config: Config
    base: str
    head: str


def subject_of(
    repository: Repository,
    base: str | None,
    head: str | None,
    config: str | Path | None,
    settings: Mapping[str, Any],
) -> Subject:
    """With no `head` it is the working tree, and with no `base` the commit `HEAD`."""
    old = repository.require(base or "HEAD")
    own = repository.project / FILE_NAME
    untracked = own.exists() and not repository.git("ls-files", "--", str(own))
    if config:
        table = parse_toml(read_document(Path(config)), str(config))
    elif (committed := repository.tree(old).read(FILE_NAME)) is not None:
        table = parse_toml(decode(committed, FILE_NAME), FILE_NAME)
    else:
        table = parse_toml(read_document(own), FILE_NAME) if untracked else {}
    table = with_settings(table, settings)
    if "checks" not in table:
        table = overlaid(detect(repository, repository.tree(old)), table)
    rules = Config.parse(table, str(config or FILE_NAME))
    validate_rules(rules)
    validate_checks(rules, repository.tree(old))
    if head:
        return Subject(repository, rules, old, repository.require(head))
    given = Path(config).resolve() if config else own
    ours = [
        FILE_NAME,
        *(
            [str(given.relative_to(repository.project))]
            if given.is_relative_to(repository.project)
            else []
        ),
    ]
    snapshot = repository.snapshot(repository.require("HEAD"), without=ours)
    return Subject(repository, rules, old, snapshot)


def staged_commit(repository: Repository, base: str | None) -> tuple[str, str]:
    """The base, and a commit of the index. A first commit can lose nothing, so it is both."""
    # `git commit -a` and `git commit PATH` give their hooks another index than the usual one.
    index = os.environ.get("GIT_INDEX_FILE")
    git = (
        repository.git.but(GIT_INDEX_FILE=str(repository.top / index)) if index else repository.git
    )
    parent = repository.resolve("HEAD")
    head = repository.commit(git("write-tree"), [parent] if parent else [], "The index")
    return base or parent or head, head


def check_change(subject: Subject) -> Verdict:
    repository, config = subject.repository, subject.config
    with Workspace(repository, config) as workspace:
        meter = Meter(workspace, Cache(repository, config))
        verdict = judge(meter, subject.base, subject.head, thorough=True)
        if verdict.verdict != "reject" and repository.changes(subject.base, subject.head):
            canary(meter, subject.base)
        return verdict
