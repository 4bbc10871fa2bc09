"""Serves a live report: read-only, on loopback, and only to requests that name loopback."""

import functools
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from haltwright.ledger.locations import Locations
from haltwright.model.errors import HaltwrightError
from haltwright.report.campaign import read_report, report_version
from haltwright.report.page import campaign_page

_LOOPBACK = "127.0.0.1"


def serve(locations: Locations, port: int, announce: Callable[[str], None]) -> None:
    """Runs until interrupted. Port 0 picks a free one."""
    rendering = threading.Lock()

    @functools.lru_cache(maxsize=1)
    def page(_version: str) -> str:
        return campaign_page(read_report(locations), live=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            # A foreign site can point its own name at loopback, but cannot forge this header.
            host = self.headers.get("Host", "").lower().partition(":")[0]
            if host not in (_LOOPBACK, "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif self.path == "/version":
                self._send("text/plain", report_version(locations))
            elif self.path == "/":
                with rendering:
                    text = page(report_version(locations))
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
            """Logs nothing, since the page polls every second."""

    try:
        server = ThreadingHTTPServer((_LOOPBACK, port), Handler)
    except OSError as error:
        raise HaltwrightError(f"cannot listen on port {port}: {error.strerror}") from None
    with server:
        announce(f"http://{_LOOPBACK}:{server.server_port}/")
        server.serve_forever()
