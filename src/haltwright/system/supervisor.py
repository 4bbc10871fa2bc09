"""Runs one command, and makes sure that none of its descendants outlives it or Haltwright.

This file is a script: `supervisor.py FD COMMAND...`. FD is the read end of a pipe whose other end
only Haltwright holds, so it closes however Haltwright ends, `kill -9` included. On Linux the
supervisor is a child subreaper and inherits every orphan, even a daemon. Elsewhere it has only the
process group and a walk over descendants.
"""

import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    # `signal` only adds enums to this, and importing them takes a third of this script's time.
    import _signal as signal

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 1.0


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _parents() -> dict[int, int]:
    if sys.platform != "linux":
        with os.popen("ps -A -o pid= -o ppid=") as listing:
            return {int(line.split()[0]): int(line.split()[1]) for line in listing}
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue  # it ended while we looked
    return parents


def _descendants() -> set[int]:
    parents, found, frontier = _parents(), set(), {os.getpid()}
    while frontier := {pid for pid, parent in parents.items() if parent in frontier}:
        found |= frontier
    return found


def _signal(pids: set[int], number: int) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:
            continue


def _reap(statuses: dict[int, int]) -> bool:
    """Collect the children that have ended, and return whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _kill_all(group: int, statuses: dict[int, int]) -> None:
    unadopted: set[int] = set()
    if _reap(statuses):
        descendants = _descendants()
        unadopted = set() if sys.platform == "linux" else descendants  # lost once their parents end
        _signal({-group, *descendants}, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while _reap(statuses):
            if time.monotonic() > deadline:
                _signal(_descendants(), signal.SIGKILL)
            time.sleep(0.01)
    _signal({-group, *unadopted}, signal.SIGKILL)


def main(lifeline: int, command: list[str]) -> int:
    _adopt_orphans()
    os.set_inheritable(lifeline, False)
    wakeup_read, wakeup_write = os.pipe()
    os.set_blocking(wakeup_write, False)
    signal.set_wakeup_fd(wakeup_write)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        # Python ignores SIGPIPE, and a child would inherit that.
        child = os.posix_spawnp(
            command[0], command, os.environ, setpgroup=0, setsigdef=[signal.SIGPIPE]
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127

    statuses: dict[int, int] = {}
    while child not in statuses:
        if lifeline in select.select([lifeline, wakeup_read], [], [])[0]:
            break
        if set(os.read(wakeup_read, 256)) != {signal.SIGCHLD}:
            break
        _reap(statuses)
    _kill_all(child, statuses)
    status = statuses[child]
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
