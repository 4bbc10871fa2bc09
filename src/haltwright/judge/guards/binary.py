"""A binary file is added.

Why: nobody can review it, and it is usually built from sources that are committed too.

Example: a compiled `fast.so` is committed beside `fast.c`.

Passes: a binary file that is moved or updated; UTF-16 text.

To allow: pick it by name or suffix in `scope.allow`, as in `"icons/*.png"`. A folder is not enough.
"""

import codecs
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.system.globs import matches_by_name

_BYTES_SEARCHED = 8000  # as many as git looks at


@guard(
    "binary", "reject", "Commit sources, not what is built from them; or name it in `scope.allow`."
)
def binary(change: Change) -> Iterator[Breach]:
    old_blobs = {file.old.blob for file in change.files.values() if file.old}
    allowed = (*change.config.scope.allow, *(change.permit.files or ()))
    for path, content in change.contents.items():
        is_new = is_binary(content) and change.head.files[path] not in old_blobs
        if is_new and not is_binary(change.base.read(path) or b""):
            yield Breach("A binary file is added.", path, expected=matches_by_name(path, allowed))


def is_binary(content: bytes) -> bool:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return b"\0" in content[:_BYTES_SEARCHED] and not is_utf16
