"""Finds which forge (GitHub, GitLab or Gitea) a repository is on, and the token for it.

A token is sent to its own host only.
"""

import os
import re
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from haltwright.fleet.addresses import is_url
from haltwright.fleet.forges.apis import ForgeApi, Gitea, GitHub, GitLab
from haltwright.model.errors import HaltwrightError
from haltwright.system import process

_QUIET = {"GH_NO_UPDATE_NOTIFIER": "1", "GLAB_CHECK_UPDATE": "false", "NO_COLOR": "1"}
_TOOL_SECONDS = 60


@dataclass(frozen=True)
class Forge:
    api_class: type[ForgeApi]
    site: str
    api: str
    variables: tuple[str, ...]  # where a token may be
    tool: tuple[str, ...] = ()  # a command that prints the token of the user's login for a host

    def token(self, cancel: threading.Event) -> str:
        host = urlsplit(self.site).netloc
        token = next((os.environ[name] for name in self.variables if os.environ.get(name)), "")
        if not token and self.tool and shutil.which(self.tool[0]):
            # These tools hand a token in the environment to any host that is asked about.
            env = {name: os.environ[name] for name in os.environ if not name.endswith("_TOKEN")}
            env |= _QUIET
            command = process.Command([*self.tool, host], Path("/"), env, timeout=_TOOL_SECONDS)
            finished = process.run(command, cancel)
            token = "" if finished.code else finished.stdout
        token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            ways = [f"set {name}" for name in self.variables[:1]]
            ways += [f"run `{name} auth login`" for name in self.tool[:1]]
            raise HaltwrightError(f"there is no token for {host}: {', or '.join(ways)}.")
        return token


def locate_forge(url: str) -> tuple[Forge, str]:
    """Returns the forge, and the repository's path on it."""
    if not is_url(url) or url.startswith("file:"):
        raise HaltwrightError(f"{url} is a folder, not a repository on a forge")
    parts = urlsplit(url if "://" in url else "ssh://" + url.replace(":", "/", 1))
    for forge in _forges():
        site = urlsplit(forge.site)
        if parts.hostname == site.hostname and (parts.scheme == "ssh" or parts.port == site.port):
            path = parts.path.removeprefix(f"{site.path}/").strip("/")
            return forge, path.removesuffix(".git")
    raise HaltwrightError(
        f"which forge {parts.hostname} is cannot be told. Set GH_HOST, GITLAB_HOST or GITEA_HOST "
        "to its address."
    )


def _forges() -> list[Forge]:
    gh, glab = ("gh", "auth", "token", "--hostname"), ("glab", "config", "get", "token", "--host")
    gitlab = _site("GITLAB_HOST") or "https://gitlab.com"
    public = ("GH_TOKEN", "GITHUB_TOKEN")
    forges = [
        Forge(GitHub, "https://github.com", "https://api.github.com", public, gh),
        Forge(GitLab, gitlab, f"{gitlab}/api/v4", ("GITLAB_TOKEN",), glab),
        Forge(GitLab, "https://gitlab.com", "https://gitlab.com/api/v4", (), glab),
    ]
    if github := _site("GH_HOST"):
        tokens = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        forges.append(Forge(GitHub, github, f"{github}/api/v3", tokens, gh))
    if gitea := _site("GITEA_HOST"):
        forges.append(Forge(Gitea, gitea, f"{gitea}/api/v1", ("GITEA_TOKEN",)))
    return forges


def _site(variable: str) -> str:
    site = os.environ.get(variable, "").strip().rstrip("/")
    return site if "://" in site or not site else f"https://{site}"
