"""Ignore files. Ruff and others skip what git ignores, even where it is committed."""

import posixpath
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach
from haltwright.model.text import short_list
from haltwright.source.languages import language_of
from haltwright.system.ignored_files import ignored_by

_NAMES = (".gitignore", ".ignore", ".eslintignore", ".biomeignore", ".semgrepignore", ".rgignore")


def breaches(change: Change) -> Iterator[Breach]:
    for path in (path for path in change.files if posixpath.basename(path) in _NAMES):
        origins = {now: was for was, now in change.moves.files.items()}
        sources = filter(language_of, change.head.files)
        now = ignored_by(change.repository, change.head, [path], sources)
        old_paths = {file: origins.get(file, file) for file in sorted(now)}
        before = ignored_by(change.repository, change.base, [path], old_paths.values())
        if hidden := [file for file in old_paths if old_paths[file] not in before]:
            yield Breach(f"This now hides {short_list(hidden)} from the tools that read it.", path)
