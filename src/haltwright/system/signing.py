"""DSSE envelopes, signed with an SSH key."""

import base64
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from haltwright.model.errors import HaltwrightError
from haltwright.system.text import to_text

_TYPE = "application/vnd.in-toto+json"
_NAMESPACE = "haltwright"


def sign(statement: str, key: Path) -> str:
    payload = statement.encode()
    result = _keygen(["sign", "-f", str(key)], payload)
    if result.returncode:
        message = to_text(result.stderr).strip()
        raise HaltwrightError(f"cannot sign with {key}: {message}")
    envelope = {
        "payloadType": _TYPE,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [{"sig": base64.b64encode(result.stdout).decode()}],
    }
    return json.dumps(envelope, indent=2) + "\n"


def unwrap(envelope: dict[str, Any]) -> tuple[bytes, str | None]:
    """Return the payload, and the signer's fingerprint if the signature is valid."""
    try:
        payload = base64.b64decode(envelope["payload"])
        signature = base64.b64decode(envelope["signatures"][0]["sig"])
    except (LookupError, TypeError, ValueError):
        raise HaltwrightError("the signed envelope is malformed") from None
    with tempfile.NamedTemporaryFile() as file:
        file.write(signature)
        file.flush()
        result = _keygen(["check-novalidate", "-s", file.name], payload)
    signer = re.search(rb"SHA256:\S+", result.stdout)
    return payload, signer[0].decode() if signer and not result.returncode else None


def _keygen(args: list[str], payload: bytes) -> subprocess.CompletedProcess[bytes]:
    encoded = b"DSSEv1 %d %b %d %b" % (len(_TYPE), _TYPE.encode(), len(payload), payload)
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *args, "-n", _NAMESPACE],
            input=encoded,
            capture_output=True,
            start_new_session=True,  # with no terminal it cannot wait for a passphrase
        )
    except FileNotFoundError:
        raise HaltwrightError("signatures need `ssh-keygen`, which is not on PATH") from None
