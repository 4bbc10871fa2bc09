"""Finds the reply in what an agent printed."""

import json
import re
from typing import Any

from pydantic import ValidationError

from haltwright.model.config.campaign import explain
from haltwright.model.reply import Reply

_SEARCHED = 2**20  # a reply is at the end, and an agent may print without limit
_OBJECT_START = re.compile(r'\{\s*["}]')


def read_reply(text: str) -> tuple[Reply, str]:
    """The last JSON object, fenced or bare, and what is wrong with it. No object is no fault."""
    found = last_object(text)
    try:
        return Reply.model_validate(found or {}), ""
    except ValidationError as error:
        return Reply(), f"its reply is malformed: {explain(error)}"


def last_object(text: str) -> dict[str, Any] | None:
    text = text[-_SEARCHED:]
    decoder = json.JSONDecoder(strict=False)
    found, position = None, 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What is nested in a broken object is not the reply, and neither is an earlier one.
            found, position = None, max(error.pos, start.end())
        except (RecursionError, ValueError):
            return None
    return json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))  # type: ignore[no-any-return]
