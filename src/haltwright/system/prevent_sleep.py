"""Keeps a laptop from going to sleep because it looks idle."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

# Servers and containers have none of these, and do not doze.
_SIGNS_OF_A_LOGIN = ("XDG_SESSION_TYPE", "XDG_SESSION_ID", "DISPLAY", "WAYLAND_DISPLAY")


@contextmanager
def prevent_sleep() -> Iterator[None]:
    """The hold lasts as long as a `cat` that reads from us, so it ends however we do."""
    with ExitStack() as stack:
        if holder := _holder():
            with suppress(OSError):  # the system offers no way
                stack.enter_context(
                    subprocess.Popen(
                        [*holder, "cat"],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                    )
                )
        yield


def _holder() -> list[str]:
    holders = {"darwin": ["caffeinate", "-i"]}
    if any(map(os.environ.get, _SIGNS_OF_A_LOGIN)):
        reasons = ["--who=Haltwright", "--why=A campaign is running"]
        holders["linux"] = ["systemd-inhibit", "--what=idle", *reasons]
    return holders.get(sys.platform, [])
