"""Finds the reply in what an agent printed."""

import json
import re
from typing import Any

from pydantic import ValidationError

from haltwright.model.config.campaign import describe_errors
from haltwright.model.reply import Reply

_SEARCHED_TAIL = 2**20  # a reply is at the end, and an agent may print without limit
_OBJECT_START = re.compile(r'\{\s*["}]')
_COST_IN_BROKEN_JSON = re.compile(r"""["']usd["']\s*:\s*["']?(\d[\d.eE+-]*)""")


def read_reply(text: str) -> tuple[Reply | None, str]:
    """Returns the last JSON object as a reply, and any error in it. Having none is no error."""
    found = _last_json_object(text)
    try:
        return None if found is None else Reply.model_validate(found), ""
    except ValidationError as error:
        return None, f"its reply is malformed: {describe_errors(error)}"


def stated_cost(text: str) -> float | None:
    """Returns the reply's `usd`, even from a malformed reply. None if it has no usable cost."""
    found = _last_json_object(text)
    if found is None:
        amounts = _COST_IN_BROKEN_JSON.findall(text[-_SEARCHED_TAIL:])
        found = {"usd": amounts[-1]} if amounts else {}
    try:
        return Reply.model_validate({"usd": found.get("usd")}).usd
    except ValidationError:
        return None


def reply_schema(*, strict: bool) -> str:
    """Returns the reply's JSON Schema. A `strict` one requires every key, as OpenAI demands."""
    schema = Reply.model_json_schema()
    del schema["properties"]["usd"]  # the tool knows the cost, and the model does not
    definitions = schema.pop("$defs")

    def simplify(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        kept = {key: node[key] for key in ("type", "enum") if key in node}
        if "anyOf" in node:
            kept["anyOf"] = list(map(simplify, node["anyOf"]))
        if "items" in node:
            kept["items"] = simplify(node["items"])
        if fields := node.get("properties"):
            kept["properties"] = {name: simplify(inner) for name, inner in fields.items()}
            kept |= {"required": list(fields), "additionalProperties": False} if strict else {}
        return kept

    return json.dumps(simplify(schema))


def _last_json_object(text: str) -> dict[str, Any] | None:
    text = text[-_SEARCHED_TAIL:]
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
    # The round trip replaces lone surrogates, which could not be stored.
    return json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))  # type: ignore[no-any-return]
