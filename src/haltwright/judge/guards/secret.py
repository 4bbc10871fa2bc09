"""A key or a random-looking password is added.

Why: a secret stays in the history once it is committed.

Example: `os.environ["API_KEY"]` is replaced by the key itself.

Passes: one that was in the changed files already; a test's password, unless it is shaped as a key.

To allow: set `[rules.secret]` for the file's path.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.binary import is_binary
from haltwright.judge.rules import Breach, guard
from haltwright.source.paths import is_test_path
from haltwright.system.secrets import SECRET_SHAPE
from haltwright.system.text import to_text

# Each alternative captures the value in one group.
_POSSIBLE_SECRET = re.compile(
    r"""(?:password|passwd|secret|token|api_?key|access_?key|secret_?key)["']?\s*"""  # a name,
    r"(?::\s*\w+\s*)?[:=]+\s*"  # perhaps with a type, is assigned
    r"""["']?([\w+/=!@#%^&*-]{16,})["']?\s*(?:[,;)#]|//|$)"""  # a long value
    r"|://[^/\s:@]+:([\w%!^&*+-]{12,})@"  # the password in a URL
    r"|(sk_live_\w{16,})",  # a Stripe key
    re.IGNORECASE | re.MULTILINE,
)
_RANDOM_BITS = 3.5  # entropy per character; words stay below it, and keys do not


@guard("secret", "reject", "Read it from the environment. If it is real, revoke it.")
def secret(change: Change) -> Iterator[Breach]:
    if found := list(_find_secrets(change.contents.items())):
        old = change.base.read_all(path for path in change.files if path in change.base.files)
        known = {value for value, _, _ in _find_secrets(old)}
        for value, path, line in found:
            if value not in known:  # the message must not repeat it
                yield Breach("This looks like a key or a password.", path, line)


def _find_secrets(contents: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str, int]]:
    """The value, path and line of each secret."""
    for path, content in contents:
        text = "" if is_binary(content) else to_text(content)
        found = [(match[0], match.start()) for match in SECRET_SHAPE.finditer(text)]
        if not is_test_path(path):
            for match in _POSSIBLE_SECRET.finditer(text):
                if _looks_random(value := match[match.lastindex or 0]):
                    found.append((value, match.start()))
        for value, start in found:
            yield value, path, text.count("\n", 0, start) + 1


def _looks_random(value: str) -> bool:
    shares = [count / len(value) for count in Counter(value).values()]
    entropy = -sum(share * math.log2(share) for share in shares)
    mixes_letters_and_digits = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) > 1
    return mixes_letters_and_digits and entropy >= _RANDOM_BITS
