import hashlib
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.bench import Bench, device
from tests.support.servers import http_server


class Builds(BaseHTTPRequestHandler):
    """Serves bytes as a hub or a careless web server would. Text stands for a redirect."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path in self.server.held:
            self.server.held[self.path].wait(60)
        content = self.server.files.get(self.path)
        status, headers, body = 404, {}, b""
        if isinstance(content, str):
            status, headers = 302, {"Location": content}
        elif isinstance(content, tuple):
            status, headers = content
        elif content is not None:
            digest = hashlib.sha1(content).hexdigest()
            is_known = self.headers["If-Modified-Since"] or self.headers["If-None-Match"] == digest
            status, body = (304, b"") if is_known else (200, content)
            headers = {
                "ETag": digest,
                "X-Repo-Commit": digest,
                "Last-Modified": "Thu, 01 Jan 1970 00:00:00 GMT",
            }
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append(body)
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def lab(tmp_path):
    with Bench(None, tmp_path) as bench:
        bench.beat(device("host", "cpu"))
        yield bench


@pytest.fixture
def web():
    with http_server(Builds) as server:
        server.files, server.asked, server.held = {}, [], {}
        server.sent = []
        yield server
