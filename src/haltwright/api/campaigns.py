"""Finds the campaigns in a repository."""

from haltwright.ledger.ledger import Ledger
from haltwright.ledger.places import Places, campaign_names
from haltwright.ledger.state import State
from haltwright.model.config import FILE_NAME
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.system.repository import Repository


def campaigns(repository: Repository, name: str | None) -> list[Places]:
    """The campaign of that name, or all of them."""
    names = campaign_names(repository)
    if name is not None and name not in names:
        raise HaltwrightError(f"there is no campaign `{name}`. {did_you_mean(name, names)}")
    return [Places(repository, each) for each in names if name in (None, each)]


def one_campaign(repository: Repository, name: str | None) -> tuple[Ledger, State]:
    found = campaigns(repository, name)
    if not found:
        raise HaltwrightError("there is no campaign here yet. `haltwright run` starts one.")
    if found[1:] and (repository.project / FILE_NAME).is_file():
        from haltwright.api.request import Request  # `status` should not wait for this import

        meant = Request.read(repository, None, None, {}).name  # as `run` would choose
        found = [places for places in found if places.name == meant] or found
    if found[1:]:
        names = ", ".join(places.name for places in found)
        raise HaltwrightError(f"there are several campaigns; choose with `--name`: {names}")
    ledger = Ledger(found[0])
    return ledger, State(ledger.read())
