"""Runs all guards on a migration."""

import tomllib

from haltwright.judge.change import Change
from haltwright.judge.guards import guard_objections
from haltwright.judge.policy import apply_policy
from haltwright.model.config import Config
from haltwright.model.verdict import Verdict
from tests.judge.migrations.packages import CONFIG, existing
from tests.support.seeded.case import edited


def findings(stage, before, after, edits=None, config=CONFIG):
    base, head = (edited({}, existing(files)) for files in (before, after))
    commits = stage.commits(base, edited(head, edits or {}))
    change = Change.between(stage.repository, Config.parse(tomllib.loads(config)), *commits)
    return apply_policy(change.config, Verdict(), guard_objections(change)).findings


def rules(*arguments):
    found = findings(*arguments)
    print(*(finding.message for finding in found), sep="\n")
    return {finding.rule for finding in found}
