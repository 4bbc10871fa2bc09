"""`run --dry-run`: measures, tries the fixers, and forecasts the rest. Nothing is kept."""

import importlib
import time
from contextlib import suppress

from haltwright.agents.selection import agent_for
from haltwright.api.run import open_meter, validate_config
from haltwright.api.run_request import RunRequest
from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.fixers.batches import run_check_fixes
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.lifecycle.start import start
from haltwright.checks.meter import RunKind
from haltwright.judge.checks.fail_fast import is_slow
from haltwright.ledger.ledger import Entry, Ledger
from haltwright.ledger.locations import Locations
from haltwright.ledger.metrics import recorded_metrics
from haltwright.ledger.state import State
from haltwright.model.config import Config
from haltwright.model.config.agents import AgentConfig
from haltwright.model.events import Event
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.steps import FixSetAside, Landed
from haltwright.model.forecast import Cost, Fixers, Forecast, Workload
from haltwright.model.observer import Observer
from haltwright.model.text import duration, one_line

_SECONDS_AROUND_A_CALL = 0.25  # its worktree, brief and records
_AGENTS = (
    "How long the agents take, and what they cost. The time above leaves that out.",
    "How often a step will be sent back. Each is taken to be kept at its first attempt.",
)


class _UnsavedLedger(Ledger):
    """Reads what a campaign has recorded, but saves no event and moves no ref."""

    def append(self, event: Event, **_: object) -> Entry:
        return Entry("", event)


class _OnlyWarnings(Observer):
    """Leaves out lines such as "kept", since nothing is."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def on_message(self, text: str) -> None:
        if text.startswith("warning"):
            self._observer.on_message(text)

    def on_activity(self, text: str) -> None:
        self._observer.on_activity(text)


def forecast(request: RunRequest, observer: Observer) -> Forecast:
    ledger = _UnsavedLedger(Locations(request.repository, request.name))
    state = State(ledger.read()) if ledger.tip else None
    if state:
        repository, config = request.repository.for_directory(state.started.directory), state.config
    else:
        repository, config = request.repository, request.config()
        validate_config(_with_any_agent(config), repository)
    began, runs = time.monotonic(), []
    with open_meter(repository, config) as meter:

        def note_run(kind: RunKind, name: str) -> None:
            runs.append(name)

        meter.on_run = note_run
        state = state or start(ledger, meter, request.file or {}, observer)
        meter.usual_seconds |= state.started.seconds
        campaign = Campaign(ledger, state, meter, _OnlyWarnings(observer))
        now = Forecast(
            name=config.name,
            protocol=config.protocol,
            head=state.head,
            resumes=bool(ledger.tip),
            metrics=state.metrics,
            tests=recorded_metrics(state, state.head)[1],
            fixers=Fixers(after=state.metrics),
        )
        notes = _resume(campaign, request) if now.resumes else []
        if state.ended:
            return now.replace(notes=tuple(notes))
        fixers = _try_fixers(campaign)
        suites = [name for name in runs if meter.runs_tests(name)]
        so_far = Cost(test_runs=len(suites), seconds=time.monotonic() - began)
        module = importlib.import_module(f"haltwright.protocols.{config.protocol}.forecast")
        work: Workload = module.workload(campaign)
        cost = _cost(campaign, work, so_far)
        return now.replace(
            **dict(cost),
            fixers=fixers,
            with_codemod=_cost(campaign, work.with_codemod, so_far) if work.with_codemod else None,
            notes=(*notes, *work.notes, *_obstacles(campaign, cost)),
            unknown=(*(_AGENTS if cost.calls else ()), *work.unknown),
        )


def _with_any_agent(config: Config) -> Config:
    """A config that passes the protocols' demand for agents. Nothing runs this one."""
    return config.replace(agents={"builder": AgentConfig(run="true"), **config.agents})


def _resume(campaign: Campaign, request: RunRequest) -> list[str]:
    """Reopen the campaign unless it has converged, and say how it stands."""
    state, locations, notes = campaign.state, campaign.locations, []
    if campaign.repository.resolve(locations.branch_ref) not in (None, state.branch_head):
        notes.append(f"{locations.branch} has moved. Commits that `run` has not seen are left out.")
    if amendment := request.amendment(state):
        campaign.record(amendment)
    if added := [amendment.check for amendment in state.amendments if amendment.check]:
        notes.append(f"Steps that only an added check needs are not counted: {', '.join(added)}.")
    if state.ended and state.ended.outcome == "converged":
        notes.append("It has converged, so nothing is left.")
    elif state.ended:
        notes.append(
            f"It ended as `{state.ended.outcome}`, and this is what is left if it goes on. "
            f"{one_line(state.ended.reason, 300)}"
        )
        campaign.record(Resumed())
    return notes


def _try_fixers(campaign: Campaign) -> Fixers:
    """Run the fixers for real, since only the judge can say which fixes would be kept."""
    state, protocol = campaign.state, campaign.config.protocol
    landed, set_aside = len(state.all(Landed)), len(state.all(FixSetAside))
    if protocol == "spec" or (protocol == "loop" and (campaign.unmet or state.landings)):
        with suppress(Halt):  # `limits.hours` would end a real run here too
            run_check_fixes(campaign)
    return Fixers(
        commits=len(state.all(Landed)) - landed,
        after=state.metrics,
        set_aside=tuple(event.fix for event in state.all(FixSetAside)[set_aside:]),
    )


def _cost(campaign: Campaign, work: Workload, so_far: Cost) -> Cost:
    """Price a workload, with certifying and what this dry run has already measured."""
    meter, state = campaign.meter, campaign.state
    suites = [name for name in meter.names if meter.runs_tests(name)]
    # A slow suite's likeliest tests run first, by themselves.
    slow = [name for name in suites if is_slow(meter, name, meter.require(state.head, name))]
    final = budget.certifying_runs(campaign)
    calls = work.calls.total()
    seconds = so_far.seconds + budget.seconds_of(final) + calls * _SECONDS_AROUND_A_CALL
    return Cost(
        steps=work.steps,
        calls=calls,
        calls_by_role=dict(+work.calls),
        test_runs=so_far.test_runs
        + work.judgements * (len(suites) + len(slow))
        + sum(run.name in suites for run in final),
        seconds=round(seconds + work.judgements * budget.judging_seconds(campaign), 1),
    )


def _obstacles(campaign: Campaign, cost: Cost) -> list[str]:
    """What would end the campaign before this work is done."""
    config, notes = campaign.config, []
    if missing := [role for role in cost.calls_by_role if not agent_for(config, role)]:
        notes.append(f"No agent plays the {missing[0]}. Pass `--agent` to have the steps done.")
    hours = config.limits.hours
    if hours is not None and campaign.state.elapsed + cost.seconds > hours * 3600:
        needed = duration(cost.seconds)
        notes.append(f"`limits.hours` ({hours:g}) is too low: the checks alone need {needed}.")
    return notes
