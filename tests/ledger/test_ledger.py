"""Whatever is recorded, and wherever a crash leaves the branch, the ledger reads back whole."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from haltwright.campaign.lifecycle.resume import restore_branch
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Answered, Started
from haltwright.model.events.steps import Landed
from haltwright.system.repository import Repository
from tests.support.project import Project

pytestmark = pytest.mark.slow


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name)).create({"a": ""})
        self.repository = Repository.discover(self.project.path)
        self.locations = Locations(self.repository, "machine")
        self.head = self.repository.require("HEAD")
        empty = {key: {} for key in ("config", "written", "metrics", "uncollected", "seconds")}
        self.events = [
            Started(
                **empty, base=self.head, base_branch=None, directory="", leftovers=(), canary=False
            )
        ]
        self.ledger = Ledger(self.locations)
        self.ledger.append(self.events[0], keep=self.head, branch=(None, self.head))

    @rule(text=st.text())
    def answer(self, text):
        self.events.append(Answered(note=text))
        entry = self.ledger.append(self.events[-1], attachments={"said.json": text})
        assert self.ledger.attachments(entry) == {"said.json": text}

    @rule(title=st.text(), crash=st.booleans())
    def land(self, title, crash):
        commit = self.repository.write(self.head, {"a": str(len(self.events)).encode()})
        self.events.append(
            Landed(commit=commit, title=title, by="solver", progress=True, metrics={})
        )
        self.ledger.append(
            self.events[-1], keep=commit, branch=None if crash else (self.head, commit)
        )
        self.head = commit
        if crash:
            self.ledger = Ledger(self.locations)
            assert restore_branch(self.ledger, State(self.ledger.read())) is None

    @rule()
    def a_stale_writer_is_refused(self):
        stale = Ledger(self.locations)
        self.answer("first")
        with pytest.raises(HaltwrightError):
            stale.append(Answered(note="second"))

    @rule()
    def collect_garbage(self):
        self.project.git("gc", "--quiet", "--prune=now")

    @invariant()
    def reads_back(self):
        assert [entry.event for entry in Ledger(self.locations).read()] == self.events
        assert self.repository.resolve(self.locations.branch_ref) == self.head

    def teardown(self):
        self.folder.cleanup()


TestLedger = LedgerMachine.TestCase
TestLedger.settings = settings(
    max_examples=10,
    stateful_step_count=12,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
