"""The ways in which a repository is named."""

import hashlib
import re

from haltwright.model.text import slug

# As git has it: a colon before any slash makes a URL, so `host:path` is one and `./a:b` is not.
_URL = re.compile(r"[^/]+:")


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def short_name(name: str) -> str:
    """What `git clone` would call the folder."""
    last = re.split(r"[/:]", name.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    return last if last.strip(".") else "repository"


def key_of(url: str) -> str:
    """A file name for a repository, which two of the same short name do not share."""
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:10]
    return f"{slug(short_name(url)) or 'repository'}-{digest}"
