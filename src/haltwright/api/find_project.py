"""Finds the project that a folder belongs to."""

from collections.abc import Collection
from pathlib import Path

from haltwright.model.config_file import FILE_NAME
from haltwright.system.repository import Repository


def find_project(path: str | Path) -> Repository:
    """Picks the nearest folder with a config, else with a manifest, else the repository's top."""
    start = Path(path).resolve()
    repository = Repository.discover(start)
    top = repository.top
    folder = _nearest_with(start, top, [FILE_NAME])
    if not folder and start != top:
        from haltwright.source.manifests import project_files  # slow, as it loads every language

        folder = _nearest_with(start, top, project_files())
    return repository.for_directory("/".join((folder or top).relative_to(top).parts))


def _nearest_with(start: Path, top: Path, names: Collection[str]) -> Path | None:
    for folder in (start, *start.parents):
        if folder.is_relative_to(top) and any((folder / name).is_file() for name in names):
            return folder
    return None
