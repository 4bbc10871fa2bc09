"""Finds what the ledger records of the metrics of a commit."""

from haltwright.ledger.state import State
from haltwright.model.criterion import Metrics
from haltwright.model.events.campaign import Rebased, Started
from haltwright.model.events.phases import PhaseKept, ScopeApproved
from haltwright.model.events.steps import Judged, Landed
from haltwright.model.metric_text import SuiteSizes, suite_sizes


def recorded_metrics(state: State, commit: str, tree: str = "") -> tuple[Metrics, SuiteSizes]:
    """The metrics and suite sizes of a commit, or of a judged `tree`. Empty if there are none."""
    at_base = suite_sizes(state.started.metrics, state.started.passed)
    if commit == state.head:
        # A suite that was added since the last landing has been counted only at the base.
        last = state.last(Landed)
        return state.metrics, at_base | (suite_sizes(last.metrics, last.passed) if last else {})
    if commit == state.started.base:
        return state.started.metrics, at_base
    for event in reversed(state.among(Started, Rebased, Landed, PhaseKept, ScopeApproved, Judged)):
        match event:
            case Started() | Rebased() if event.base == commit:
                return event.metrics, suite_sizes(event.metrics, event.passed)
            case Landed() | PhaseKept() if event.commit == commit:
                return event.metrics, suite_sizes(event.metrics, event.passed)
            case ScopeApproved() if event.base == commit:  # it only adds a document to its parent
                return recorded_metrics(state, event.parent)
            case Judged() if event.tree == tree:
                return event.verdict.after, event.verdict.tests_after
    return {}, {}
