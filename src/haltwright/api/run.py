"""`run`: start a campaign, or resume it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from haltwright.agents import validate_agents
from haltwright.api.campaigns import one_campaign
from haltwright.api.recipes import recipe_notes
from haltwright.api.request import Request
from haltwright.campaign.agent_calls import budget
from haltwright.campaign.agent_calls.learnings_file import write_records
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import conclude
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.lifecycle.resume import restore_branch, take_in
from haltwright.campaign.lifecycle.start import start
from haltwright.campaign.lifecycle.stop import watching
from haltwright.campaign.lifecycle.unattended import secret_warnings, unattended
from haltwright.campaign.lifecycle.update import newer_base, update
from haltwright.campaign.unanswered import ended_unanswered
from haltwright.checks.cache import Cache
from haltwright.checks.meter import Meter
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.judge.policy import validate_rules
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Places
from haltwright.ledger.state import State
from haltwright.ledger.summary import summarise
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Amended, Answered, Ended, Inherited, Resumed
from haltwright.model.observer import Observer
from haltwright.model.summary import Summary
from haltwright.model.text import duration
from haltwright.protocols import protocol_of
from haltwright.system import files, signing
from haltwright.system.pool import sweep
from haltwright.system.repository import Repository

_LOCK_PATIENCE = 1  # `status` looks at the lock for an instant


def run_campaign(request: Request, observer: Observer) -> Summary:
    places = Places(request.repository, request.name)
    config = None if Ledger(places).tip else _validated(request)
    with exclusively(places):
        ledger = Ledger(places)
        ledger.clear_stale_locks()
        if config and not ledger.tip:
            state = _begin(ledger, config, request, observer)
        else:
            state = State(ledger.read())
            _go_on(ledger, state, observer, amendment=request.amendment(state))
        publish_certificate(ledger, state)
        return summarise(places, state, live=False)


def update_campaign(
    repository: Repository, name: str | None, onto: str | None, observer: Observer
) -> Summary:
    places = one_campaign(repository, name)[0].places
    with exclusively(places):
        ledger, state = one_campaign(repository, places.name)
        _go_on(ledger, state, observer, base=newer_base(places, state, onto, observer))
        publish_certificate(ledger, state)
        return summarise(places, state, live=False)


@contextmanager
def exclusively(places: Places) -> Iterator[None]:
    lock = files.try_lock(places.lock, _LOCK_PATIENCE)
    if lock is None:
        raise HaltwrightError(
            f"the campaign `{places.name}` is already running. `haltwright status` shows it, and "
            "`haltwright stop` ends it."
        )
    with lock:
        places.stop_request.unlink(missing_ok=True)
        yield


@contextmanager
def reopen(ledger: Ledger, state: State, observer: Observer) -> Iterator[Campaign]:
    """An existing campaign, ready to measure and record. The caller holds its lock."""
    repository = ledger.places.repository.within(state.started.directory)
    with _meter(repository, state.config) as meter:
        meter.usual_seconds |= state.started.seconds
        yield Campaign(ledger, state, meter, observer)


def publish_certificate(ledger: Ledger, state: State) -> None:
    entry = state.last_entry(Ended)
    assert entry
    text, path = ledger.attachments(entry)["certificate.json"], ledger.places.certificate
    files.publish(path, text)
    if key := state.config.signing_key:
        files.publish(path.with_suffix(".dsse.json"), signing.sign(text, Path(key).expanduser()))


def _validated(request: Request) -> Config:
    repository, config = request.repository, request.config()
    protocol_of(config).validate(config, repository)
    validate_checks(config, repository.tree(repository.require("HEAD")))
    validate_rules(config)
    validate_agents(config, repository)
    if config.signing_key:
        signing.sign("", Path(config.signing_key).expanduser())
    return config


@contextmanager
def _meter(repository: Repository, config: Config) -> Iterator[Meter]:
    with Workspace(repository, config) as workspace:
        yield Meter(workspace, Cache(repository, config))


def _begin(ledger: Ledger, config: Config, request: Request, observer: Observer) -> State:
    for note in recipe_notes(request.recipe, request.repository):
        observer.line(note)
    for warning in secret_warnings(config):
        observer.line(f"warning: {warning}")
    with _meter(request.repository, config) as meter:
        with watching(ledger.places, meter.workspace.cancel, meter.workspace.cancel):
            state = start(ledger, meter, request.file or {}, observer)
        _drive(Campaign(ledger, state, meter, observer))
    return state


def _go_on(
    ledger: Ledger,
    state: State,
    observer: Observer,
    *,
    amendment: Amended | None = None,
    base: str | None = None,
) -> None:
    """Resume. A campaign that has ended goes on only if something about it may have changed."""
    theirs = restore_branch(ledger, state)
    told = amendment or any(isinstance(event, Amended | Answered) for event in state.since(Ended))
    may_help = told or ended_unanswered(state)
    if state.ended and not (theirs or base or (may_help and state.ended.outcome != "converged")):
        sweep(ledger.places.repository)
        observer.line(f"`{ledger.places.name}` has already ended, and nothing was run")
        return
    with reopen(ledger, state, observer) as campaign:
        config = Config.parse(amendment.config) if amendment else state.config
        validate_agents(config, campaign.repository)
        observer.line(f"resuming `{ledger.places.name}` at {state.head[:7]}")
        if amendment:
            campaign.record(amendment)
        was_over = state.ended is not None
        if theirs:
            take_in(campaign, theirs)
        if base:
            update(campaign, base)
        if was_over:
            campaign.record(Resumed())
        _drive(campaign)


def _drive(campaign: Campaign) -> None:
    if not campaign.state.last(Inherited) and (learnings := campaign.observer.inherited()):
        campaign.record(Inherited(learnings=tuple(learnings)))
    campaign.observer.measured(campaign.state.metrics)
    campaign.observer.line(
        f"judging takes about {duration(budget.judging_seconds(campaign))} per step, and "
        f"certifying about {duration(budget.certifying_seconds(campaign))}"
    )
    with (
        unattended(campaign),
        watching(campaign.places, campaign.stopping, campaign.workspace.cancel),
    ):
        try:
            ending = protocol_of(campaign.config).run(campaign)
        except Halt as halt:
            ending = halt.ending
        conclude(campaign, ending)
    write_records(campaign)
