"""Tells an agent that cannot work at all from work that is too hard for it."""

from haltwright.campaign.lifecycle.ending import Halt
from haltwright.ledger.state import State
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import GaveUp, Landed, StepOpened
from haltwright.model.events.tasks import Queued
from haltwright.model.text import count


def require_working_agents(state: State) -> None:
    """Halt a task list once `limits.stall` tasks in a row have had no answer from an agent.

    A task that went unanswered in an earlier run does not count again. Otherwise a few tasks on
    which a sound agent always fails would keep the rest from ever starting.
    """
    task_of = {opened.step: opened.task for opened in state.all(StepOpened)}
    seen: set[str] = set()
    in_a_row: list[GaveUp] = []
    for event in state.among(GaveUp, Queued, Resumed):
        if not (isinstance(event, GaveUp) and event.unanswered):
            in_a_row = []
        elif task_of[event.step] not in seen:
            seen.add(task_of[event.step])
            in_a_row.append(event)
    if len(in_a_row) >= state.config.limits.stall:
        raise Halt(
            "blocked",
            f"An agent did no work on {count(len(in_a_row), 'task')} in a row; the last: "
            f"{in_a_row[-1].reason}\nOnce that is put right, the same command tries them again.",
        )


def ended_unanswered(state: State) -> bool:
    """Whether the run ended for want of an agent's answer. The agent may be repaired by now."""
    if not state.ended or state.ended.outcome in ("converged", "exhausted"):
        return False
    if any(isinstance(event, GaveUp) and event.unanswered for event in state.since(Resumed)):
        return True
    recent = state.since(StepOpened, Landed, Resumed)
    last_calls = {call.role: call for call in recent if isinstance(call, CallFinished)}
    return any(call.unanswered for call in last_calls.values())
