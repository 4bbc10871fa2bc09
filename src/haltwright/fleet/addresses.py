"""Tells URLs from paths, and makes short names for repositories."""

import hashlib
import re

from haltwright.model.text import slug

# As in git, a colon before any slash makes a URL, so `host:path` is one and `./a:b` is not.
_URL = re.compile(r"[^/]+:")


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def short_name(name: str) -> str:
    """Returns what `git clone` would call the folder."""
    last = re.split(r"[/:]", name.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    return last if last.strip(".") else "repository"


def repository_key(url: str) -> str:
    """Returns a file name that is unique to the repository."""
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:10]
    return f"{slug(short_name(url)) or 'repository'}-{digest}"
