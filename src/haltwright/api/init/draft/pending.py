"""Keeps a draft that waits for the user's yes, so that `--yes` approves what was shown."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from haltwright.model.record import Record
from haltwright.system import files
from haltwright.system.repository import Repository


class Texts(Record):
    """What the agents have written."""

    config: str = ""
    notes: str = ""  # the surveyor's, for the planner
    plan_files: dict[str, str] = {}


class PendingDraft:
    """The place of the draft for one commit, one folder and one set of flags."""

    def __init__(self, repository: Repository, settings: Mapping[str, Any]) -> None:
        key = [repository.require("HEAD"), repository.directory, settings]
        digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()
        self._path = repository.store / "drafts" / f"{digest[:16]}.json"

    def load(self) -> Texts:
        return (
            Texts.model_validate_json(self._path.read_bytes()) if self._path.exists() else Texts()
        )

    def save(self, texts: Texts) -> None:
        files.write_atomic(self._path, texts.model_dump_json())

    def discard(self) -> None:
        files.remove(self._path)
