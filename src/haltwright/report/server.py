"""Serves a live report: read-only, on loopback, and only to requests that name loopback."""

import functools
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from haltwright.ledger.locations import Locations
from haltwright.model.errors import HaltwrightError
from haltwright.report.campaign import story, tip
from haltwright.report.page import campaign_page

_LOOPBACK = "127.0.0.1"


def serve(locations: Locations, port: int, announce: Callable[[str], None]) -> None:
    """Runs until interrupted. Port 0 picks a free one."""
    rendering = threading.Lock()

    @functools.lru_cache(maxsize=1)
    def page(_tip: str) -> str:
        return campaign_page(story(locations), live=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            # A foreign site can point its own name at loopback, but cannot forge this header.
            host = self.headers.get("Host", "").lower().partition(":")[0]
            if host not in (_LOOPBACK, "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif self.path == "/tip":
                self._send("text/plain", tip(locations))
            elif self.path == "/":
                with rendering:
                    text = page(tip(locations))
                self._send("text/html", text)
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

        def _send(self, kind: str, text: str) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()
            self.wfile.write(text.encode(errors="replace"))

        def log_message(self, format: str, *args: object) -> None:
            """A request a second is not news."""

    try:
        server = ThreadingHTTPServer((_LOOPBACK, port), Handler)
    except OSError as error:
        raise HaltwrightError(f"cannot listen on port {port}: {error.strerror}") from None
    with server:
        announce(f"http://{_LOOPBACK}:{server.server_port}/")
        server.serve_forever()
