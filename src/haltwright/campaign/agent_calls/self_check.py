"""Lets an agent run the judge on its work before it replies.

The agent's command only leaves a request in its scratch folder, and this process answers. So it
works inside a sandbox, test runs still take turns, and the real verdict reuses their results.
"""

import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import check_logs
from haltwright.checks.fixes import run_formatter
from haltwright.judge.change import Permit
from haltwright.judge.judge import judge
from haltwright.model.errors import HaltwrightError
from haltwright.model.metric_text import metric_changes
from haltwright.model.text import tail
from haltwright.system import files
from haltwright.system.process import Cancelled

_POLL_SECONDS = 0.1
_SCRIPT = """#!/bin/sh
cd {folder} || exit 2
: > $$.asked
while [ ! -f $$.answer ]; do sleep 0.2; done
cat $$.answer
read -r verdict < $$.answer
rm $$.answer
case $verdict in accept) exit 0 ;; reject) exit 1 ;; review) exit 3 ;; *) exit 2 ;; esac
"""
_MOST_LISTED = 40


@contextmanager
def self_check_command(
    campaign: Campaign, scratch: Path, base: str, permit: Permit | None, snapshot: Callable[[], str]
) -> Iterator[Path]:
    """Yield the command, and answer it meanwhile. `snapshot` commits the agent's files."""
    folder, over = scratch / ".check", threading.Event()
    command = folder / "check"
    files.write_atomic(command, _SCRIPT.format(folder=shlex.quote(str(folder))))
    command.chmod(0o755)

    def serve() -> None:
        while not over.wait(_POLL_SECONDS):
            # The agent may remove the folder, and an interrupt ends the checks.
            with suppress(OSError, Cancelled):
                for asked in folder.glob("*.asked"):
                    asked.unlink()
                    files.write_atomic(
                        asked.with_suffix(".answer"), _answer(campaign, base, permit, snapshot)
                    )

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    try:
        yield command
    except KeyboardInterrupt:
        campaign.workspace.cancel.set()
        raise
    finally:
        over.set()
        server.join()


def _answer(
    campaign: Campaign, base: str, permit: Permit | None, snapshot: Callable[[], str]
) -> str:
    try:
        left = snapshot()
        candidate = campaign.repository.edit(left, run_formatter(campaign.meter, base, left))
        verdict = judge(campaign.meter, base, candidate, permit=permit)
    except (HaltwrightError, OSError) as error:
        return f"failed\n{error}\n"
    lines: list[str] = [verdict.verdict]
    lines += [f"- {found.action}: {found}" for found in verdict.findings[:_MOST_LISTED]]
    lines += map(str, metric_changes(verdict))
    if verdict.verdict == "reject":
        for name, log in check_logs(campaign, candidate).items():
            lines.append(f"\n{name}:\n{tail(log, 40)}")
    return "\n".join(lines) + "\n"
