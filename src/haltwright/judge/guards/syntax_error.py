"""A source file no longer parses.

Outside Python, syntax is tree-sitter's view, which can lag behind a language. A check overrules it
only for a file that the check reads, which the judge tests by breaking that file.

Why: a file that no check reads can be cut short or broken unnoticed.

Example: a rewritten file ends in the middle of a function.

Passes: a file that was already broken; a new sample in a folder such as `fixtures`; syntax newer
than Haltwright's own Python; outside Python, a file that a check is shown to parse.

To allow: set `[rules.syntax-error]` by path.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard

_SAMPLES = re.compile(r"(^|/)_*(fixtures?|testdata|data|samples|snapshots|templates?)_*/")


@guard("syntax-error", "reject", "Leave every file whole and valid.")
def syntax_error(change: Change) -> Iterator[Breach]:
    for path, source in change.new.items():
        if source.error_line is None:
            continue
        if old := change.old.get(change.old_path(path)):
            is_excused = old.error_line is not None
        else:
            # A new file may hold code that did not parse in the file that it came from.
            is_excused = (
                bool(_SAMPLES.search(path))
                or any(other.error_line is not None for other in change.old.values())
                or source.language.is_old_dialect(source.root)
            )
        if not is_excused:
            yield Breach("The file does not parse.", path, source.error_line)
