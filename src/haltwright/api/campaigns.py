"""Finds the campaign that a command is about."""

from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import campaigns
from haltwright.ledger.state import State
from haltwright.model.config import FILE_NAME
from haltwright.model.errors import HaltwrightError
from haltwright.system.repository import Repository


def one_campaign(repository: Repository, name: str | None) -> tuple[Ledger, State]:
    found = campaigns(repository, name)
    if not found:
        raise HaltwrightError("there is no campaign here yet. `haltwright run` starts one.")
    if found[1:] and (repository.project / FILE_NAME).is_file():
        from haltwright.api.request import Request  # slow to import, and seldom needed

        meant = Request.read(repository, None, None, {}).name  # as `run` would choose
        found = [places for places in found if places.name == meant] or found
    if found[1:]:
        names = ", ".join(places.name for places in found)
        raise HaltwrightError(f"there are several campaigns; choose with `--name`: {names}")
    ledger = Ledger(found[0])
    return ledger, State(ledger.read())
