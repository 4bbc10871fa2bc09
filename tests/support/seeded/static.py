"""The verdict of the guards alone, which runs nothing and so takes milliseconds."""

import tomllib

from haltwright.judge.change import Change, Permit
from haltwright.judge.guards import guard_objections
from haltwright.judge.policy import apply_policy
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.verdict import Verdict
from tests.support.seeded.case import Files, Stage


def change_of(stage: Stage, base: Files, head: Files, permit: Permit | None = None) -> Change:
    config = Config.parse(tomllib.loads(base.get(FILE_NAME, b"").decode()))
    return Change.between(stage.repository, config, *stage.commits(base, head), permit)


def guarded(change: Change) -> Verdict:
    return apply_policy(change.config, Verdict(), guard_objections(change))
