"""Adds checks to a campaign that is under way, and changes its mode."""

from collections.abc import Mapping

from haltwright.campaign.campaign import Campaign
from haltwright.checks.measures import with_more_paths
from haltwright.checks.meter import Meter, metrics
from haltwright.judge.checks.flakes import confirm_failures
from haltwright.model.amendment import Amendment
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Amended
from haltwright.model.events.phases import PhaseKept
from haltwright.model.measurement import Measurement


def with_checks(config: Config, commands: Mapping[str, str]) -> Config:
    """The config with a new check for each of these commands."""
    table = config.as_written()
    for name, command in commands.items():
        if name in (*config.declared_checks, *config.phases.skip):
            raise HaltwrightError(
                f"the campaign has a check `{name}` already, and none may be replaced. "
                "Choose another name."
            )
        table.setdefault("checks", {})[name] = {"run": command}
    return Config.parse(table, "--check")


def with_mode(config: Config, mode: str) -> Config:
    changed = Config.parse(config.as_written() | {"mode": mode}, "--mode")
    if config.protocol != "phases":
        raise HaltwrightError(
            f"only the protocol `phases` has a mode, and this campaign's is `{config.protocol}`"
        )
    if mode == config.mode:
        raise HaltwrightError(f"the campaign's mode is `{mode}` already")
    if "tracks" in (mode, config.mode):
        raise HaltwrightError(
            "tracks are laid out when a campaign starts, so the mode can change only between "
            "`gated` and `autonomous`. Start another campaign with `--name`."
        )
    return changed


def measured_amendment(campaign: Campaign, config: Config) -> Amended:
    """The event that makes this the campaign's config. Raises if a new check cannot be measured."""
    state, meter = campaign.state, campaign.meter
    added = [name for name in config.checks if name not in state.config.checks]
    campaign.workspace.config = with_more_paths(config, state.followed)
    after = {name: _measure(meter, state.head, name) for name in added}
    # The certificate compares with the base, and work under way with where it started.
    tracks = {kept.track: kept.commit for kept in state.all(PhaseKept)}
    starts = [state.started.base, *(step.base for step in state.open_steps.values())]
    for commit in dict.fromkeys([*starts, *tracks.values()]):
        if commit != state.head and campaign.repository.resolve(commit):
            for name in added:
                _measure(meter, commit, name, "the earlier commits that the work is compared with")
    before = {name: meter.require(state.started.base, name) for name in added}

    table = config.as_written()
    changes = {f"checks.{name}": str(config.checks[name].run) for name in added}
    for name, result in after.items():
        # Only the checks that a campaign starts with have to be shown to run its code.
        if meter.is_suite(name, result) and not state.started.canary:
            table["checks"][name]["canary"] = False
    if config.mode != state.config.mode:
        changes["mode"] = config.mode
    return Amended(
        config=table,
        written=state.written,
        keys=tuple(changes),
        amendments=tuple(
            Amendment(key=key, value=value, since=state.head) for key, value in changes.items()
        ),
        before=metrics(before),
        after=metrics(after),
        seconds={name: round(result.seconds, 3) for name, result in after.items()},
        passed={name: result.passed for name, result in before.items() if result.kind == "tests"},
    )


def _measure(meter: Meter, commit: str, name: str, where: str = "the branch") -> Measurement:
    try:
        meter.require(commit, name, again=True)
    except HaltwrightError as error:
        raise HaltwrightError(
            f"nothing was recorded, since a check has to run on {where}: {error}"
        ) from None
    confirm_failures(meter, commit, name)
    return meter.require(commit, name)
