"""Requests to one forge: one at a time, paced, and as patient as it asks us to be."""

import http.client
import json
import re
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

from haltwright.model.errors import HaltwrightError
from haltwright.model.text import duration, one_line
from haltwright.system.process import Cancelled
from haltwright.system.text import to_text

_BETWEEN_WRITES = 1  # as GitHub asks
_UNSTATED_WAIT = 60  # likewise, and doubled each time
_LIMITS_BORNE = 6
_TIMEOUT = 60


class Unsure(HaltwrightError):
    """The request failed in a way that may pass, and may have taken effect all the same."""


@dataclass(frozen=True)
class _Response:
    status: int
    headers: Message
    text: str


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to wherever it points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Api:
    def __init__(
        self, root: str, token: str, say: Callable[[str], None], cancel: threading.Event
    ) -> None:
        self._root = root
        self._token = token
        self._say = say
        self._cancel = cancel
        self._next_request = self._next_write = 0.0

    def pages(self, path: str, query: Mapping[str, object]) -> Iterator[Any]:
        """We count the pages ourselves, since a link may name a host that we do not know."""
        page = 1
        while page:
            response = self._request("GET", f"{path}?{urlencode({**query, 'page': page})}", None)
            items = _parsed(response)
            yield from items
            more = 'rel="next"' in response.headers.get("link", "")
            page = page + 1 if items and (more or response.headers.get("x-next-page")) else 0

    def write(self, method: str, path: str, body: Mapping[str, object]) -> Any:
        self.sleep(self._next_write - time.time())
        try:
            return _parsed(self._request(method, path, body))
        finally:
            self._next_write = time.time() + _BETWEEN_WRITES

    def sleep(self, seconds: float) -> None:
        if self._cancel.wait(max(0, seconds)):
            raise Cancelled

    def _request(self, method: str, path: str, body: Mapping[str, object] | None) -> _Response:
        for borne in range(_LIMITS_BORNE):
            self.sleep(self._next_request - time.time())
            response = self._send(method, path, body)
            wait = _wait_asked(response)
            limited = response.status == 429 or (
                response.status == 403
                and bool(wait or re.search("rate limit", response.text, re.IGNORECASE))
            )
            if wait := wait or (_UNSTATED_WAIT * 2**borne if limited else 0):
                self._say(f"{self._root} asks for a pause of {duration(wait)}")
                self._next_request = time.time() + wait
            if not limited:
                break
        if response.status < 300:
            return response
        said = one_line(response.text.replace(self._token, "[redacted]"), 300)
        hint = " The repository may have moved." if response.status < 400 else ""
        failure = Unsure if response.status >= 500 else HaltwrightError
        raise failure(f"{self._root} answered {response.status} to {method} {path}: {said}{hint}")

    def _send(self, method: str, path: str, body: Mapping[str, object] | None) -> _Response:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "haltwright",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._root + path, data, headers, method=method)
        try:
            try:
                answer = urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT)
            except urllib.error.HTTPError as error:
                answer = error
            with answer:
                text = to_text(answer.read())
                return _Response(answer.status, answer.headers, text)
        except (OSError, http.client.HTTPException) as error:
            raise Unsure(f"cannot reach {self._root}: {error}") from None


def _parsed(response: _Response) -> Any:
    try:
        return json.loads(response.text)
    except ValueError:
        raise HaltwrightError(
            f"the forge did not answer in JSON: {one_line(response.text)}"
        ) from None


def _wait_asked(response: _Response) -> float:
    """In seconds. `Retry-After` is a number or a date; a spent quota says when it is renewed."""
    headers = response.headers
    try:
        if after := headers.get("retry-after", "").strip():
            if after.isdigit():
                return max(1, int(after))
            return max(1, parsedate_to_datetime(after).timestamp() - time.time())
        for prefix in ("x-ratelimit", "ratelimit"):
            if headers.get(f"{prefix}-remaining") == "0":
                return max(1, int(headers.get(f"{prefix}-reset", "")) - time.time())
    except ValueError:
        pass
    return 0
