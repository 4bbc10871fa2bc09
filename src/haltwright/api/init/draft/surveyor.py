"""Asks the surveyor for a config."""

from collections.abc import Iterator
from contextlib import suppress

from haltwright.api.init import Proposal
from haltwright.api.init.config_text import as_toml
from haltwright.api.init.draft.merge import DRAFT_KEYS
from haltwright.api.init.draft.pending import Texts
from haltwright.api.recipes import recipe, recipe_names
from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import ask
from haltwright.campaign.campaign import Campaign
from haltwright.model.errors import HaltwrightError, NeedsPerson
from haltwright.source.data_formats import Table

Refusal = tuple[str, str]  # a draft, and why it was sent back


def ask_surveyor(
    campaign: Campaign, detected: Proposal, fixed: Table, refusals: list[Refusal]
) -> Texts:
    """Returns a draft. `fixed` has the keys that the user gave, which no draft changes."""
    recipes = dict(_recipes(campaign))
    text = brief(
        campaign,
        "surveyor",
        detected=detected,
        detected_toml=as_toml(_draftable(detected.table)),
        fixed_toml=as_toml(_draftable(fixed)),
        plan=fixed.get("plan"),
        recipes={name: table.get("goal", "") for name, table in recipes.items()},
        refusals=refusals,
    )
    logs = {f"{name}.toml": as_toml(_draftable(table)) for name, table in recipes.items()}
    call = Call(f"survey/{len(refusals) + 1}", "surveyor", campaign.state.head, text, logs=logs)
    answer = ask(campaign, call, needs_verdict=False)
    if answer.silence:
        raise HaltwrightError(f"no draft was written: {answer.silence}")
    if answer.reply.blocked and not answer.reply.config:
        raise NeedsPerson(
            f"the surveyor asks: {answer.reply.blocked}\nPut the answer in `--goal`, and run again."
        )
    return Texts(config=answer.reply.config, notes=answer.reply.summary)


def _recipes(campaign: Campaign) -> Iterator[tuple[str, Table]]:
    """Yields the recipes that fit this project, as examples."""
    for name in recipe_names():
        with suppress(HaltwrightError):
            yield name, recipe(name, campaign.repository, campaign.state.head)


def _draftable(table: Table) -> Table:
    return {key: value for key, value in table.items() if key in DRAFT_KEYS}
