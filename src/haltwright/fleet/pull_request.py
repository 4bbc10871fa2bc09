"""Opens a pull request, or brings the one that exists up to date."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass

from haltwright.api.open_campaign import locked_campaign
from haltwright.fleet.forges import Forge, locate_forge
from haltwright.fleet.forges.apis import Dialect
from haltwright.fleet.forges.http import Api, Unsure
from haltwright.fleet.interfaces import changed_interfaces
from haltwright.fleet.pull_request_text import propose
from haltwright.fleet.remote import Remote
from haltwright.ledger.locations import Locations
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Proposal
from haltwright.system.repository import Repository

_BEGIN, _END = "<!-- haltwright -->", "<!-- /haltwright -->"
_OURS = re.compile(f"{_BEGIN}.*?{_END}", re.DOTALL)
_RETRY_SECONDS = (1, 4, 16)


@dataclass(frozen=True)
class Published:
    url: str
    action: str  # opened, updated, unchanged, or closed (by a person, and left so)


class Publisher:
    """The forge is asked each time what exists, so an interrupted run can simply be repeated."""

    def __init__(self, say: Callable[[str], None], *, draft: bool) -> None:
        self._say = say
        self._draft = draft
        self._apis: dict[Forge, Api] = {}
        self._mutex = threading.Lock()

    def connect(self, url: str, cancel: threading.Event) -> Dialect:
        try:
            forge, project = locate_forge(url)
        except ValueError as error:
            raise HaltwrightError(f"the forge's address cannot be read: {error}") from None
        if forge not in self._apis:
            self._apis[forge] = Api(forge.api, forge.token(cancel), self._say, cancel)
        return forge.dialect(self._apis[forge], project)

    def publish(self, url: str, proposal: Proposal, cancel: threading.Event) -> Published:
        with self._mutex:
            forge = self.connect(url, cancel)
            for wait in _RETRY_SECONDS:
                try:
                    return self._settle(forge, proposal)
                except Unsure:  # so look again, and never just repeat a write
                    forge.api.sleep(wait)
            return self._settle(forge, proposal)

    def _settle(self, forge: Dialect, proposal: Proposal) -> Published:
        ours = f"{_BEGIN}\n\n{proposal.body}\n\n{_END}"
        try:
            pulls = list(forge.pulls(proposal.branch))
            if pull := next((each for each in pulls if each.open), None):
                # What people have written around our part is theirs.
                old = pull.body.replace("\r\n", "\n")
                body, found = _OURS.subn(lambda _: ours, old, count=1)
                if body == old and found:
                    return Published(pull.url, "unchanged")
                forge.update(pull, body if found else f"{old}\n\n{ours}".lstrip())
                return Published(pull.url, "updated")
            if pull := next((each for each in pulls if each.head == proposal.head), None):
                return Published(pull.url, "closed")
            return Published(
                forge.create(proposal.replace(body=ours), draft=self._draft).url, "opened"
            )
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise HaltwrightError(f"the forge's answer was not as documented: {error!r}") from None


def publish_campaign(
    repository: Repository, name: str | None, remote: str, publisher: Publisher
) -> Published:
    """`haltwright pr`. Nothing is pushed unless a pull request can be expected to follow."""
    url = repository.git.maybe("config", "--get", f"remote.{remote}.url")
    if not url:
        raise HaltwrightError(f"there is no remote `{remote}`. Name one with `--remote`.")
    cancel = threading.Event()
    with locked_campaign(repository, name) as (ledger, state):
        locations = ledger.locations
        if not state.ended:
            raise HaltwrightError(
                f"`{locations.name}` has no certificate yet. Finish it with `run`."
            )
        if state.ended.head == state.started.base:
            raise HaltwrightError(
                f"`{locations.name}` changed nothing, so there is nothing to propose"
            )
        if repository.resolve(locations.branch_ref) != state.ended.head:
            raise HaltwrightError(
                f"{locations.branch} is not where it was certified. "
                "`haltwright run` puts that right."
            )
        publisher.connect(url, cancel)
        proposal = propose(ledger, state, changed_interfaces(repository, state))
        there = Remote(remote, repository.top, cancel)
        _refuse_to_overwrite(locations, there)
        there.push(locations)
    if f"refs/heads/{proposal.target}" not in there.refs:
        proposal = proposal.replace(target=there.default_ref.removeprefix("refs/heads/"))
    return publisher.publish(url, proposal, cancel)


def _refuse_to_overwrite(locations: Locations, remote: Remote) -> None:
    """All that the campaign ever kept is reachable from its ledger."""
    for ref in (locations.branch_ref, locations.ledger):
        theirs = remote.refs.get(ref)
        if theirs and not locations.repository.is_ancestor(theirs, locations.ledger):
            raise HaltwrightError(
                f"{ref} on `{remote.url}` has commits that this campaign lacks. Take them in with "
                f"`git fetch {remote.url} {ref}:{ref}` and `haltwright run`."
            )
