"""A loopback server that takes what Apprise's json://, discord:// or slack:// sends, and one for mail."""

import email.policy
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # Discord's field, and its limit.
        taken = self.server.working and len(message.get("content", "")) <= 2000
        if taken:
            self.server.received.append(message)
        self.server.may_answer.wait()
        with suppress(ConnectionError):
            self.send_response(200 if taken else 500)
            self.end_headers()
            self.wfile.write(b"ok")  # as Slack does

    def log_message(self, *_):
        pass


class _Smtp(StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    lines = (each.removeprefix(b".") for each in iter(self.rfile.readline, b".\r\n"))
                    self.server.received.append(
                        email.message_from_bytes(b"".join(lines), policy=email.policy.default)
                    )
                    self.server.may_answer.wait()
                is_refused = line.upper().startswith(b"RCPT") and (
                    b"gone@" in line or not self.server.working
                )
                self.wfile.write(b"450 not now\r\n" if is_refused else b"250 ok\r\n")


@contextmanager
def _receiver(kind, handler, url):
    with kind(("127.0.0.1", 0), handler) as server:
        server.url, server.received, server.working = url.format(port=server.server_address[1]), [], True
        server.may_answer = threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()


def webhook():
    """Has `url` and `received`. Clear `working` to make it fail, and `may_answer` to make it slow."""
    return _receiver(ThreadingHTTPServer, _Handler, "json://127.0.0.1:{port}/hook")


def mail_server():
    """As `webhook`. It has no mailbox named `gone`."""
    return _receiver(
        ThreadingTCPServer, _Smtp, "mailto://127.0.0.1:{port}?from=lab@example.com&to=ann@example.com"
    )
