"""Keeps a laptop from going to sleep because it looks idle."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE

# Servers and containers set none of these, and do not sleep.
_DESKTOP_VARIABLES = ("XDG_SESSION_TYPE", "XDG_SESSION_ID", "DISPLAY", "WAYLAND_DISPLAY")


@contextmanager
def prevent_sleep() -> Iterator[None]:
    """Run the system's sleep inhibitor around a `cat`, which exits however this process ends."""
    with ExitStack() as stack:
        if inhibitor := _inhibitor():
            with suppress(OSError):  # it is not installed
                process = subprocess.Popen(
                    [*inhibitor, "cat"], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL
                )
                stack.enter_context(process)
        yield


def _inhibitor() -> list[str]:
    commands = {"darwin": ["caffeinate", "-i"]}
    if any(map(os.environ.get, _DESKTOP_VARIABLES)):
        reasons = ["--who=Haltwright", "--why=A campaign is running"]
        commands["linux"] = ["systemd-inhibit", "--what=idle", *reasons]
    return commands.get(sys.platform, [])
