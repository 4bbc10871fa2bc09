"""Stores a campaign's events in git: one commit per event, on a ref of its own.

A commit's message is a headline, a blank line and the event as JSON. Its tree holds that event's
attachments. Its first parent is the previous event, and its second, if any, is work that the event
keeps, so fetching the ledger brings everything that was kept.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from haltwright.ledger.locations import Locations
from haltwright.model.errors import HaltwrightError
from haltwright.model.events import Event, kinds
from haltwright.model.text import clip, one_line
from haltwright.system import files
from haltwright.system.git import GitError
from haltwright.system.secrets import redact
from haltwright.system.text import to_text

FORMAT = 1
_ATTACHMENT_SIZE = 2 * 2**20


@dataclass(frozen=True)
class Entry:
    commit: str
    event: Event


class Ledger:
    def __init__(self, locations: Locations) -> None:
        self.locations = locations
        self._repository = locations.repository
        self.tip = self._repository.resolve(locations.ledger)

    def read(self) -> list[Entry]:
        if not self.tip:
            return []
        options = ("--first-parent", "--reverse", "--no-commit-header", "--format=%H%b")
        listing = self._repository.git.raw("rev-list", *options, self.tip)
        # JSON holds no raw newline, so each commit is one line: its id, then its event.
        header, *lines = [line for line in listing.split(b"\n") if line]
        size = len(self.tip)
        try:
            if json.loads(header[size:])["format"] > FORMAT:
                raise KeyError("format")
            return [Entry(line[:size].decode(), _parse_event(line[size:])) for line in lines]
        except KeyError:  # a newer format, or an unknown kind of event
            name = self.locations.name
            raise HaltwrightError(
                f"a newer Haltwright wrote the campaign `{name}`. Upgrade to open it."
            ) from None
        except (ValueError, TypeError) as error:
            raise HaltwrightError(f"{self.locations.ledger} is damaged: {error}") from None

    def attachments(self, entry: Entry) -> dict[str, str]:
        return self.all_attachments([entry])[0]

    def all_attachments(self, entries: Sequence[Entry]) -> list[dict[str, str]]:
        """Read the attachments of many events, without starting a git process for each."""
        trees = self._repository.blobs([f"{entry.commit}^{{tree}}" for entry in entries])
        # An entry of a raw tree object is a mode, a name, a NUL and a binary id.
        item = re.compile(rb"\d+ ([^\0]+)\0(.{%d})" % (len(self.tip or "") // 2), re.DOTALL)
        listed = [item.findall(tree) for tree in trees]
        blobs = iter(self._repository.blobs([blob.hex() for files in listed for _, blob in files]))
        return [{name.decode(): to_text(next(blobs)) for name, _ in files} for files in listed]

    def append(
        self,
        event: Event,
        *,
        attachments: Mapping[str, str] | None = None,
        keep: str | None = None,
        keep_local: str | None = None,
        branch: tuple[str | None, str] | None = None,
    ) -> Entry:
        """Record an event and then move the branch (from, to).

        `keep` is a commit that is pushed with the ledger; `keep_local` is kept only in this clone.
        """
        previous = self.tip or self._commit("A Haltwright ledger", {"format": FORMAT}, {}, [])
        body = {"kind": event.kind, **event.model_dump(by_alias=True, exclude_defaults=True)}
        parents = [previous, self._repository.require(keep)] if keep else [previous]
        commit = self._commit(event.headline() or event.kind, body, attachments or {}, parents)
        updates = [_update_command(self.locations.ledger, self.tip, commit)]
        if keep_local:
            updates.append(f"update {self.locations.local_ref(keep_local)} {keep_local}")
        transactions = [updates]
        if branch:
            updates.append(f"verify {self.locations.branch_ref} {branch[0] or ''}".strip())
        if branch and branch[0] != branch[1]:
            self._refuse_if_checked_out()
            # Git renames one transaction's refs in turn, the branch first. If it died between them
            # the branch would be ahead of the ledger, so the branch follows in one of its own.
            transactions.append([_update_command(self.locations.branch_ref, *branch)])
        try:
            self._transact(*transactions)
        except HaltwrightError:
            if branch and branch[0]:
                self._refuse_if_moved(branch[0])
            raise
        self.tip = commit
        return Entry(commit, event)

    def move_branch(self, old: str | None, new: str) -> None:
        self._refuse_if_checked_out()
        self._transact([_update_command(self.locations.branch_ref, old, new)])

    def clear_stale_locks(self) -> None:
        """Remove what a killed git left on our refs. Only the holder of the run's lock may."""
        git_dir = self._repository.git_dir
        for lock in (git_dir / self.locations.prefix).rglob("*.lock"):
            files.remove(lock)
        if self.tip:  # otherwise the branch is not ours
            files.remove(git_dir / f"{self.locations.branch_ref}.lock")

    def _refuse_if_checked_out(self) -> None:
        if self.locations.is_checked_out():
            raise HaltwrightError(
                f"{self.locations.branch} is checked out, "
                "and moving it would disturb that checkout. "
                "Switch it to another branch, then run again; nothing is lost."
            )

    def _refuse_if_moved(self, expected: str) -> None:
        actual = self._repository.resolve(self.locations.branch_ref)
        if actual and actual != expected:
            raise HaltwrightError(
                f"{self.locations.branch} was moved to {actual[:12]} during the run, and is left "
                "there. If those commits are yours, run again to take them in. If not, first "
                f"put it back with `git branch -f {self.locations.branch} {expected[:12]}`."
            )

    def _transact(self, *transactions: list[str]) -> None:
        try:
            self._repository.update_refs(*transactions)
        except GitError as error:
            raise HaltwrightError(
                f"cannot record the step in `{self.locations.name}`. If something else moved its "
                f"branch or ledger, run again to go on from there.\n{error}"
            ) from None

    def _commit(
        self,
        headline: str,
        body: Mapping[str, object],
        attachments: Mapping[str, str],
        parents: list[str],
    ) -> str:
        message = f"{one_line(headline, 100) or 'event'}\n\n{json.dumps(body)}\n"
        writer = self._repository.writer
        tree = writer.tree({name: _stored(name, text) for name, text in attachments.items()})
        return writer.commit(tree, parents, message)


def _stored(name: str, text: str) -> bytes:
    # A certificate must come back byte for byte; its parts were redacted where they arose.
    safe = text if name.endswith(".json") else clip(redact(text), _ATTACHMENT_SIZE)
    return safe.encode(errors="replace")


def _parse_event(text: bytes) -> Event:
    data = json.loads(text)
    return kinds()[data.pop("kind")].model_validate(data)


def _update_command(ref: str, old: str | None, new: str) -> str:
    return f"update {ref} {new} {old}" if old else f"create {ref} {new}"
