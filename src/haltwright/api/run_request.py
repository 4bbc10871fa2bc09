"""What the user asked to run: a recipe, a config file and settings, which override in turn."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from haltwright.api.config_tables import (
    differences,
    overlay,
    with_edits,
    with_implied_protocol,
    with_settings,
)
from haltwright.api.recipes import recipe as load_recipe
from haltwright.api.recipes.project import Project
from haltwright.api.recipes.team import fit_team_recipe, read_team_recipe
from haltwright.checks.toolchains import detect
from haltwright.ledger.locations import campaign_names
from haltwright.ledger.state import State
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.config.campaign import validate_name
from haltwright.model.config.protocols import drop_skipped_checks
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Amended
from haltwright.model.text import short_list, slug
from haltwright.source.data_formats import Table, parse_toml
from haltwright.system.repository import Repository
from haltwright.system.secrets import withhold
from haltwright.system.text import read_document

_MAY_CHANGE = (
    *("limits.", "agents.", "phases.models.", "notify."),
    *("signing_key.", "from.", "withhold_env."),
)


@dataclass(frozen=True)
class RunRequest:
    repository: Repository
    origin: str
    recipe: str | None  # a built-in one's name, or a path
    file: Table | None
    settings: Mapping[str, Any]
    team_recipe: Table | None = None  # what that path holds

    @classmethod
    def read(
        cls,
        repository: Repository,
        config: str | Path | None,
        recipe: str | None,
        settings: Mapping[str, Any],
    ) -> Self:
        file = withhold(config_file(repository.project, config))
        origin = str(config or FILE_NAME)
        team_recipe = withhold(read_team_recipe(recipe)) if recipe else None
        if team_recipe:
            origin = str(recipe) if file is None else f"{recipe} with {origin}"
        return cls(repository, origin, recipe, file, withhold(settings), team_recipe)

    @property
    def name(self) -> str:
        given = overlay(self.team_recipe or {}, self._given)
        plan = Path(str(given.get("plan", "")))
        plan_name = plan.parent.name if plan.stem == "tasks" and plan.parent.name else plan.stem
        name = given.get("name") or self.recipe or slug(plan_name.removeprefix("refactor-"))
        if not name:
            # The only campaign is meant, unless the keys describe new work.
            existing = campaign_names(self.repository)
            new = {"until", "goal", "protocol", "spec"} & given.keys()
            name = existing[0] if len(existing) == 1 and not new else Config().name
        try:
            return validate_name(str(name))
        except ValueError as error:
            raise HaltwrightError(f"name: {error}") from None

    @property
    def _given(self) -> Table:
        return with_settings(self.file or {}, self.settings)

    def config(self, base: str | None = None) -> Config:
        """Builds the config of a new campaign, which by default starts from `HEAD`."""
        repository = self.repository
        base = base or repository.require("HEAD")
        recipe = self._fitted_recipe(base)
        table = with_settings(overlay(recipe, self.file or {}), self.settings)
        if self.recipe == "replace":  # it has completed the user's check, and must not lose that
            table["checks"]["old"] = recipe["checks"]["old"]
        table = with_implied_protocol(table)
        if "checks" not in table:
            full = table.get("protocol") == "phases"
            table = overlay(detect(repository, repository.tree(base), full=full), table)
        return Config.parse({"name": self.name} | drop_skipped_checks(table), self.origin)

    def _fitted_recipe(self, base: str) -> Table:
        if self.team_recipe:
            project = Project(self.repository, self.repository.tree(base), self._given)
            return fit_team_recipe(self.team_recipe, project)
        return load_recipe(self.recipe, self.repository, base, self._given) if self.recipe else {}

    def amendment(self, state: State) -> Amended | None:
        """Returns what the user has changed since the last run. Earlier flags still apply."""
        edits = differences(state.written, self.file) if self.file is not None else {}
        settings = dict(self.settings)
        if settings.get("mode") == Config.parse(state.started.config).mode:
            del settings["mode"]  # the first command, given again, does not undo `answer --mode`
        table = with_settings(with_edits(state.config.as_written(), edits), settings)
        config = Config.parse(table | {"name": state.config.name}, self.origin)
        changed = [
            ".".join(key)
            for key in differences(_with_defaults(state.config), _with_defaults(config))
        ]
        if forbidden := [key for key in changed if not f"{key}.".startswith(_MAY_CHANGE)]:
            raise HaltwrightError(
                f"the campaign `{config.name}` froze its config when it started, and only limits "
                f"and agents may change, not {short_list(forbidden)}. Undo that, "
                "start another with "
                "`--name`, or drop this one with `haltwright clean --campaign`."
            )
        if not changed:
            return None
        written = state.written if self.file is None else self.file
        return Amended(config=config.as_written(), written=written, keys=tuple(changed))


def config_file(folder: Path, given: str | Path | None = None) -> Table | None:
    """Reads the file that `--config` names, or else the folder's own if it has one."""
    path = Path(given) if given else folder / FILE_NAME
    if not (given or path.exists()):
        return None
    return parse_toml(read_document(path), str(given or FILE_NAME))


def _with_defaults(config: Config) -> Table:
    return config.model_dump(mode="json", by_alias=True)
