"""Serves one page to one tab, on loopback, and carries the agent protocol to and from it."""

import os
import queue
import secrets
import shutil
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import unquote

import benchfleet_agents
from benchfleet_contract.limits import MAX_LOG_CHARS

_PAGE = Path(benchfleet_agents.__file__).parent / "browser"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}
_BYTES = "application/octet-stream"
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class PageServer(ThreadingTCPServer):
    """`entry` holds a secret that the first tab trades for another, under which `files` are served."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, files: Mapping[str, Path]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.files = {**files, **{f"agent/{path.name}": path for path in _PAGE.glob("*.js")}}
        self.entry, self.root = (f"/{secrets.token_hex(16)}/" for _ in range(2))
        self.claim = threading.Lock()
        self.commands: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.events: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.log = ""
        self.connected, self.gone, self.left = threading.Event(), threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.2], name="page-server", daemon=True).start()

    def close(self) -> None:
        self.commands.put(None)
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # The tab may go at any moment.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Every address holds a secret."""

    def do_GET(self) -> None:
        name = self._under(self.server.root)
        if self._under(self.server.entry) == "" and not self.server.claim.locked():
            self._send_file(_PAGE / "index.html")
        elif name == "commands":
            self._stream_commands()
        elif name in self.server.files:
            self._send_file(self.server.files[name])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        server, name = self.server, self._under(self.server.root)
        if self._under(server.entry) == "claim" and server.claim.acquire(blocking=False):
            self._begin(_BYTES, len(server.root))
            self.wfile.write(server.root.encode())
        elif name in ("event", "log", "left"):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if name == "event":
                server.events.put(body + b"\n")
            elif name == "log":
                server.log = (server.log + body.decode(errors="replace"))[-MAX_LOG_CHARS:]
            else:
                server.left.set()
            self._begin(_BYTES, 0)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _under(self, secret: str) -> str | None:
        known = secrets.compare_digest(self.path[: len(secret)].encode(), secret.encode())
        return unquote(self.path[len(secret) :]) if known else None

    def _begin(self, content_type: str, length: int | None) -> None:
        self.send_response(HTTPStatus.OK)
        sized = {} if length is None else {"Content-Length": str(length)}
        for name, value in (_HEADERS | sized | {"Content-Type": content_type}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send_file(self, path: Path) -> None:
        with path.open("rb") as file:
            self._begin(_TYPES.get(path.suffix, _BYTES), os.fstat(file.fileno()).st_size)
            shutil.copyfileobj(file, self.wfile, 2**20)

    def _stream_commands(self) -> None:
        """The page's standard input: one response that lasts as long as the job."""
        self._begin(_BYTES, None)
        self.server.connected.set()
        threading.Thread(target=self._notice_hang_up, name="page-watch", daemon=True).start()
        while (chunk := self.server.commands.get()) is not None:
            self.wfile.write(chunk)
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def _notice_hang_up(self) -> None:
        with suppress(OSError):
            self.connection.recv(1)
        self.server.gone.set()
