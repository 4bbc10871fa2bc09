"""The fleet's folder of results and clones. Results are copies of what the ledgers hold."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from haltwright.fleet.addresses import repository_key, short_name
from haltwright.model.errors import HaltwrightError
from haltwright.model.fleet import Delivery, Result
from haltwright.source.data_formats import parse_json
from haltwright.system import files
from haltwright.system.text import read_document

_LOCK_WAIT_SECONDS = 1  # `fleet status` holds the lock for an instant


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = folder / "lock"
        self._index = folder / "repositories.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        files.write_atomic(self.folder.parent / ".gitignore", "*\n")
        lock = files.try_lock(self._lock, _LOCK_WAIT_SECONDS)
        if lock is None:
            raise HaltwrightError(
                "this fleet is already running. `haltwright fleet status` shows it."
            )
        with lock:
            yield

    @property
    def live(self) -> bool:
        return files.is_locked(self._lock)

    def home(self, url: str) -> Path:
        """Returns one repository's folder, for its result, its certificate and any local clone."""
        return self.folder / repository_key(url)

    def clones(self, url: str) -> Path:
        return self.home(url) / "clone"

    def clone_paths(self) -> dict[str, Path]:
        """Maps the name of each repository that has a clone on this machine to that clone."""
        paths = {
            name: self.clones(url) / short_name(url) for name, url in self._read_index().items()
        }
        return {name: path for name, path in paths.items() if (path / ".git").is_dir()}

    def write_index(self, repositories: Mapping[str, str]) -> None:
        files.write_atomic(self._index, json.dumps(repositories))

    def read(self, url: str) -> Result | None:
        try:
            return Result.model_validate_json((self.home(url) / "result.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None  # the next run makes it again

    def write(self, url: str, result: Result) -> None:
        files.write_atomic(self.home(url) / "result.json", result.model_dump_json())

    def with_local_paths(self, url: str, delivery: Delivery) -> Result:
        """Returns the result. A worker's certificate is saved here, and its paths are replaced."""
        result, home = delivery.result, self.home(url)
        if not result.summary or Path(result.summary.folder).is_relative_to(home.resolve()):
            return result
        path = home / "certificate.json"
        files.remove(path)
        if delivery.certificate:
            files.write_atomic(path, delivery.certificate)
        certificate = str(path) if delivery.certificate else None
        summary = result.summary.replace(folder=str(home), certificate=certificate)
        return result.replace(summary=summary)

    def _read_index(self) -> dict[str, str]:
        if not self._index.exists():
            raise HaltwrightError("this fleet has not run yet. `haltwright fleet run` starts it.")
        return dict(parse_json(read_document(self._index), str(self._index)))

    def results(self) -> list[Result]:
        live, results = self.live, []
        for name, url in self._read_index().items():
            idle = Result(repository=name, outcome="waiting", reason="It has not been started.")
            result = (self.read(url) or idle).replace(repository=name)
            if not live and result.outcome == "running":
                result = result.replace(reason="The fleet was interrupted. Run it again to go on.")
            unfinished = not live and result.outcome in ("running", "waiting")
            results.append(result.replace(outcome="stopped") if unfinished else result)
        return results
