"""A text file gains the marker of a merge conflict.

Why: in a document or a data file, no check may notice it.

Example: a line `<<<<<<< HEAD` is left in `README.md`.

Passes: a sample under the tests.

To allow: set `[rules.conflict-marker]` by path.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.paths import is_test_path

_MARKER = re.compile(rb"^(<{7}|>{7})( .*)?\r?$", re.MULTILINE)


@guard("conflict-marker", "reject", "Resolve the conflict and remove the markers.")
def conflict_marker(change: Change) -> Iterator[Breach]:
    for path, content in change.contents.items():
        found = list(_MARKER.finditer(content))
        source = change.new.get(path)
        if not found or (is_test_path(path) and not (source and source.error_line)):
            continue
        if len(found) > len(_MARKER.findall(change.base.read(change.old_path(path)) or b"")):
            line = content.count(b"\n", 0, found[0].start()) + 1
            yield Breach("A merge conflict is left in the file.", path, line)
