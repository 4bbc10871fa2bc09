"""Fleets of the protocols that wait for a person, and the table that follows a run."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.fleet.shop import BRANCH, CAMPAIGN, SOLVER, by_name
from tests.support.project import HALTWRIGHT, wait_for

pytestmark = pytest.mark.slow

BUILDER = """
if role == "implementer":
    replace("notes.txt", "TODO", "done")
reply(verdict="approve", files=["notes.txt"], acceptance=["no note is left"])
"""


@pytest.mark.parametrize(
    ("keys", "name", "text"),
    [
        ('plan = "ROADMAP.md"\nmode = "gated"', "ROADMAP.md", "- [ ] Do the notes\n"),
        ('protocol = "spec"\napprove_spec = true', "SPEC.md", "R1. No note is left to do.\n"),
    ],
    ids=["phases", "spec"],
)
def test_a_shared_document_is_approved_in_the_clone_that_the_fleet_names(shop, keys, name, text):
    shop.service("orders")
    shop.plan(BUILDER, keys + CAMPAIGN).write({name: text.encode("utf-16")})
    waiting = shop.fleet()
    assert (waiting.code, by_name(waiting)) == (3, {"orders": "blocked"})
    (clone,) = re.findall(r"Answer in (.*), then", waiting.err)
    assert shop.haltwright("answer", "--approve", cwd=clone).code == 0
    assert by_name(shop.fleet()) == {"orders": "converged"}
    assert "done 0" in shop.at("orders", "show", f"{BRANCH}:notes.txt")
    assert shop.at("orders", "show", f"{BRANCH}:{name}").replace("[x]", "[ ]") == text.strip()


def test_status_on_a_terminal_follows_the_run_to_its_end(shop):
    hold = 'import time\nwhile not (OUTSIDE / "go").exists():\n    time.sleep(0.05)\n'
    for name in ("[red]a", "b"):
        shop.service(name)
    fleet = shop.plan(hold + SOLVER, jobs=1).spawn("fleet", "run")
    ours, theirs = pty.openpty()
    try:
        wait_for(shop.calls)
        command, env = [HALTWRIGHT, "fleet", "status"], shop.env | {"TERM": "xterm"}
        status = subprocess.Popen(command, cwd=shop.path, env=env, stdin=theirs, stdout=theirs)
        os.close(theirs)
        screen = b""
        while b"b.git" not in screen:
            screen += os.read(ours, 4096)
    finally:
        (shop.base / "go").touch()
    assert b"1 running, 1 waiting" in screen
    assert re.search(rb"\[red\]a\.git +running", screen)
    with suppress(OSError):  # which is how Linux says that the other end has closed
        while more := os.read(ours, 4096):
            screen += more
    os.close(ours)
    fleet.communicate()
    assert (status.wait(), fleet.returncode) == (0, 0)
    assert screen.endswith(b"2 converged, $2.00\r\n")
