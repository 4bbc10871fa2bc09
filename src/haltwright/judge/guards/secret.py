"""What has no place in a refactoring: secrets and binaries."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.out_of_scope import is_named
from haltwright.judge.rules import Breach, guard
from haltwright.source.paths import is_test_path
from haltwright.system.secrets import SECRET_SHAPE

_ASSIGNED = re.compile(
    r"""(?i)(?:password|passwd|secret|token|api_?key|access_?key|secret_?key)["']?\s*(?::\s*\w+\s*)?[:=]+\s*"""
    r"""["']?([\w+/=!@#%^&*-]{16,})["']?\s*(?:[,;)#]|//|$)|://[^/\s:@]+:([\w%!^&*+-]{12,})@|(sk_live_\w{16,})""",
    re.MULTILINE,
)
_RANDOM_BITS = 3.5  # per character; words stay below it, and keys do not
_SNIFFED = 8000  # as much as git looks at


@guard("secret", "reject", "Read it from the environment. If it is real, revoke it.")
def secret(change: Change) -> Iterator[Breach]:
    if found := list(_secrets(change.contents.items())):
        old = change.base.read_all(filter(change.base.files.get, change.files))
        known = {value for value, _, _ in _secrets(old)}
        for value, path, line in found:
            if value not in known:  # the message must not repeat it
                yield Breach("This looks like a key or a password.", path, line)


def _secrets(contents: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str, int]]:
    for path, content in contents:
        text = "" if _is_binary(content) else content.decode(errors="replace")
        found = [(match[0], match.start()) for match in SECRET_SHAPE.finditer(text)]
        if not is_test_path(path):
            named = (
                (match[match.lastindex or 0], match.start()) for match in _ASSIGNED.finditer(text)
            )
            found += [(value, start) for value, start in named if _is_random(value)]
        yield from ((value, path, text.count("\n", 0, start) + 1) for value, start in found)


def _is_random(value: str) -> bool:
    shares = [count / len(value) for count in Counter(value).values()]
    mixed = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) > 1
    return mixed and -sum(share * math.log2(share) for share in shares) >= _RANDOM_BITS


@guard(
    "binary", "reject", "Commit sources, not what is built from them; or name it in `scope.allow`."
)
def binary(change: Change) -> Iterator[Breach]:
    known = {it.old.blob for it in change.files.values() if it.old}
    for path, content in change.contents.items():
        is_added = _is_binary(content) and change.head.files[path] not in known
        if is_added and not _is_binary(change.base.read(path) or b""):
            declared = is_named(path, (*change.config.scope.allow, *(change.permit.files or ())))
            yield Breach("A binary file is added.", path, expected=declared)


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED] and not content.startswith((b"\xff\xfe", b"\xfe\xff"))
