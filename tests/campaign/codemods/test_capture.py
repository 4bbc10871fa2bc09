"""What a reply's `codemod` may be."""

import json

import pytest

from haltwright.agents.replies import read_reply
from haltwright.campaign.agent_calls.codemod_capture import capture_codemod

SCRIPT = "#!/bin/sh\r\necho é\n".encode()
REWRITE = {"language": "python", "pattern": "old($A)", "rewrite": "new($A)"}
BLANK = {"script": "", "language": "", "pattern": "", "rewrite": None}


def capture(scratch, offer, content=SCRIPT, role="solver"):
    (scratch / "fix").write_bytes(content)
    reply, malformed = read_reply(json.dumps({"summary": "Done", "codemod": offer}))
    assert (reply.summary, malformed) == ("Done", "")
    return capture_codemod(role, reply, scratch)


def test_what_is_offered_is_kept_exactly(tmp_path):
    for offer in ("fix", BLANK | {"script": "fix"}, {"script": str(tmp_path / "fix")}):
        assert capture(tmp_path, offer)[0].script.encode() == SCRIPT
    assert capture(tmp_path, BLANK | REWRITE)[0].rewrite == "new($A)"
    assert capture(tmp_path, REWRITE | {"rewrite": ""})[0].rewrite == ""
    for nothing in (None, {}, "", False, BLANK):
        assert capture(tmp_path, nothing) == (None, "")
    assert capture(tmp_path, "fix", role="skeptic") == (None, "")


@pytest.mark.parametrize(
    ("offer", "content", "problem"),
    [
        ("other", SCRIPT, "no file `other`"),
        ("../outside", SCRIPT, "no file"),
        ("link", SCRIPT, "no file"),
        (["fix"], SCRIPT, "no file"),
        ("a\0b", SCRIPT, "cannot read"),
        ("fix", b"", "is empty"),
        ("fix", b"print(1)", "`#!`"),
        ("fix", SCRIPT + b"\xff", "not UTF-8"),
        pytest.param("fix", SCRIPT * 5000, "larger than 64 KB", id="large"),
        ("fix", SCRIPT + b"# ghp_" + b"a1" * 20, "secret"),
        (REWRITE | {"rewrite": "new([redacted])"}, SCRIPT, "secret"),
        (REWRITE | {"script": "fix"}, SCRIPT, "not both"),
        (REWRITE | {"rewrite": None}, SCRIPT, "it needs"),
        (REWRITE | {"language": "pyton"}, SCRIPT, "unknown language"),
        (REWRITE | {"rewrite": "new($B)"}, SCRIPT, "uses $B"),
    ],
)
def test_an_offer_that_cannot_be_kept_is_dropped_with_the_reason(tmp_path, offer, content, problem):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "outside").write_bytes(SCRIPT)
    (scratch / "link").symlink_to(tmp_path / "outside")
    codemod, said = capture(scratch, offer, content)
    assert codemod is None
    assert problem in said
