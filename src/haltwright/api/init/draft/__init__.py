"""`init --draft`: has a surveyor draft the config for a goal, and measures the draft."""

import itertools
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from haltwright import plans
from haltwright.api.config_tables import with_settings
from haltwright.api.drafting import drafting_campaign, drafting_config
from haltwright.api.init import Proposal, detect_and_measure
from haltwright.api.init.config_text import write
from haltwright.api.init.draft.approval import Approval
from haltwright.api.init.draft.measuring import measure_draft
from haltwright.api.init.draft.merge import merge_draft
from haltwright.api.init.draft.overview import overview
from haltwright.api.init.draft.pending import PendingDraft, Texts
from haltwright.api.init.draft.surveyor import Refusal, ask_surveyor
from haltwright.api.plan.draft import require_new_file, run_planner, write_plan_files
from haltwright.api.run_request import config_file
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.plan_file import plan_at_start
from haltwright.checks.validation import validate_checks
from haltwright.ledger.locations import campaign_names
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError, NeedsPerson
from haltwright.model.observer import Observer
from haltwright.model.plan import Plan
from haltwright.model.text import count
from haltwright.protocols import protocol_of
from haltwright.system.repository import Repository
from haltwright.system.secrets import FORGE_TOKENS, withhold

_PROTOCOLS_WITH_A_PLAN = ("tasks", "phases")


def draft_config(
    repository: Repository,
    path: Path,
    settings: Mapping[str, Any],
    observer: Observer,
    *,
    yes: bool,
) -> tuple[Proposal, list[str]]:
    """Writes the config, and its plan if it needs one. Returns it, with an overview to show."""
    given = with_settings({"withhold_env": list(FORGE_TOKENS)}, withhold(settings))
    agents = drafting_config(repository, given, "surveyor")
    if "name" in given:
        _require_free_name(repository, str(given["name"]))
    # The user's criterion may name a check that only the draft will define.
    for_detection = {key: value for key, value in settings.items() if key != "until"}
    detected = detect_and_measure(repository, for_detection, observer)
    base = repository.tree(repository.require("HEAD"))
    approval = Approval(Config.parse(detected.table), base, observer, yes=yes)
    pending = PendingDraft(repository, settings)
    with drafting_campaign(repository, agents, observer) as campaign:
        draft = _Draft(campaign, detected, settings, approval, pending.load() if yes else Texts())
        try:
            proposal = draft.config()
            plan = draft.plan(Config.parse(proposal.table))
        except NeedsPerson:
            pending.save(draft.texts)
            raise
        lines = overview(proposal, plan, campaign.state)
    write_plan_files(repository, draft.texts.plan_files, observer)
    write(path, proposal)
    pending.discard()
    return proposal, lines


def draft_unless_drafted(
    repository: Repository,
    config: str | None,
    settings: Mapping[str, Any],
    observer: Observer,
    *,
    yes: bool,
) -> None:
    """Drafts for `run`. A config for the same goal stays, so the same command resumes."""
    path = Path(config) if config else repository.project / FILE_NAME
    if not path.exists():
        _, lines = draft_config(repository, path, settings, observer, yes=yes)
        observer.on_notice([f"Wrote {path}.", *lines])
    elif (config_file(repository.project, config) or {}).get("goal") != settings.get("goal", ""):
        raise HaltwrightError(
            f"{path} exists, is not for this goal, and was left alone. Draft another with "
            "`--config FILE`, or replace it with `haltwright init --draft --force`."
        )


class _Draft:
    """A draft under way. It starts from the texts that an earlier command left, if any."""

    def __init__(
        self,
        campaign: Campaign,
        detected: Proposal,
        settings: Mapping[str, Any],
        approval: Approval,
        texts: Texts,
    ) -> None:
        self.campaign, self.repository = campaign, campaign.repository
        self.detected, self.settings, self.approval = detected, settings, approval
        self.texts = texts

    def config(self) -> Proposal:
        """Sends each draft that will not do back to the surveyor, up to `limits.attempts`."""
        campaign, fixed = self.campaign, with_settings({}, self.settings)
        refusals: list[Refusal] = []
        while len(refusals) < campaign.config.limits.attempts:
            if not self.texts.config:
                self.texts = ask_surveyor(campaign, self.detected, fixed, refusals)
            try:
                return self._accept(self.texts.config)
            except NeedsPerson:
                raise
            except HaltwrightError as error:
                campaign.observer.on_message(f"sent the draft back: {error}")
                refusals.append((self.texts.config, str(error)))
                self.texts = Texts()
        raise HaltwrightError(
            f"the surveyor gave no usable config in {count(len(refusals), 'attempt')}, and nothing "
            f"was written. The last one failed because: {refusals[-1][1]}\nSay more in `--goal`, "
            "or start from plain `haltwright init`."
        )

    def plan(self, config: Config) -> Plan | None:
        """Reads the user's own plan, or has the planner write one."""
        if config.protocol not in _PROTOCOLS_WITH_A_PLAN or not config.plan:
            return None
        if not self._needs_planner(config):
            return plan_at_start(config, self.repository)
        path = require_new_file(self.repository, self.repository.project / config.plan)
        if path not in self.texts.plan_files:
            written = run_planner(self.campaign, path, config, self.texts.notes)
            self.texts = self.texts.replace(plan_files=written)
        content = self.texts.plan_files[path].encode()
        plan = plans.read(content, path, phases=config.protocol == "phases")
        self.approval.require_for_plan(plan)
        return plan

    def _accept(self, text: str) -> Proposal:
        """Validates a draft, gets the user's yes where it needs one, and only then measures it."""
        repository, table = self.repository, merge_draft(text, self.detected, self.settings)
        config = Config.parse(table)
        if config.protocol in _PROTOCOLS_WITH_A_PLAN and not config.plan:
            table["plan"] = _free_plan_path(repository, config.name)
            table.setdefault("name", config.name)
            config = Config.parse(table)
        _require_free_name(repository, config.name)
        protocol = protocol_of(config)
        if not self._needs_planner(config):
            protocol.validate(config, repository)
        validate_checks(config, repository.tree(repository.require("HEAD")))
        self.approval.require_for_config(config)
        measured = measure_draft(repository, config, self.detected, self.campaign.observer)
        return replace(measured, table=table)

    def _needs_planner(self, config: Config) -> bool:
        has_plan = config.protocol in _PROTOCOLS_WITH_A_PLAN
        return has_plan and not os.path.lexists(self.repository.project / str(config.plan))


def _require_free_name(repository: Repository, name: str) -> None:
    if name in campaign_names(repository) or repository.refs(f"refs/heads/refactor/{name}"):
        raise HaltwrightError(
            f"the campaign `{name}`, or its branch, exists already. Choose another `name`."
        )


def _free_plan_path(repository: Repository, name: str) -> str:
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (f"refactor-{name}{suffix}.md" for suffix in suffixes)
    return next(path for path in paths if not os.path.lexists(repository.project / path))
