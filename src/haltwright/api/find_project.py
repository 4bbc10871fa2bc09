"""Finds the project that a folder belongs to."""

from pathlib import Path

from haltwright.model.config_file import FILE_NAME
from haltwright.source.manifests import project_files
from haltwright.system.repository import Repository


def find_project(path: str | Path) -> Repository:
    """Picks the nearest folder with a config, else with a manifest, else the repository's top."""
    start = Path(path).resolve()
    repository = Repository.discover(start)
    folders = [
        folder for folder in (start, *start.parents) if folder.is_relative_to(repository.top)
    ]
    for markers in ((FILE_NAME,), project_files()):
        for folder in folders:
            if any((folder / marker).is_file() for marker in markers):
                return repository.for_directory("/".join(folder.relative_to(repository.top).parts))
    return repository
