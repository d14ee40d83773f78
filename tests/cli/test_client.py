"""The client against a scripted coordinator, for the faults that a real one can't be made to have on cue."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchfleet import Client
from benchfleet_contract.errors import InputError, UnavailableError

SWEEP = {
    "id": "s",
    "name": "n",
    "submitter": "me",
    "created_at": "2026-01-01T00:00:00Z",
    "counts": {},
    "done": True,
}
DROP = None


class Scripted(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.asked.append((self.path, self.rfile.read(int(self.headers["Content-Length"] or 0))))
        self.server.peers.add(self.client_address)
        reply = self.server.replies.pop(0)
        if reply is DROP:
            self.close_connection = True
            return
        content, headers = reply if isinstance(reply, tuple) else (reply, {})
        body = json.dumps(content).encode()
        self.send_response(200)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("BENCHFLEET_HOME", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.asked, server.peers, server.url = [], set(), f"http://127.0.0.1:{server.server_port}"
        # A request that came through this proxy would have the whole address as its path.
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        with Client(server.url, "token") as server.client:
            yield server
        server.shutdown()


def test_pages_are_joined_on_one_direct_connection(server):
    server.replies = [([SWEEP, SWEEP], {"X-Next-Cursor": "c"}), ([SWEEP], {"X-Next-Cursor": "d"})]
    assert len(server.client.sweeps(limit=3)) == 3
    assert [path for path, _ in server.asked] == ["/api/v1/sweeps?limit=3", "/api/v1/sweeps?limit=1&cursor=c"]
    assert len(server.peers) == 1


def test_a_lost_reply_is_retried_under_the_same_request_id(server, tmp_path):
    (tmp_path / "m.onnx").write_text("model")
    server.replies = [[], DROP, SWEEP]
    assert server.client.submit(tmp_path / "m.onnx").id == "s"
    first, second = (json.loads(body)["request_id"] for _, body in server.asked[1:])
    assert first and first == second


def test_progress_rides_out_an_outage_and_resumes_at_its_cursor(server):
    progress = {"sweep": SWEEP, "events": [], "cursor": 7, "waiting_for": None}
    server.replies = [progress | {"sweep": SWEEP | {"done": False}}, *[DROP] * 4, progress]
    outages = []
    updates = list(server.client.progress("s", on_outage=outages.append))
    assert ([update.sweep.done for update in updates], len(outages)) == ([False, True], 1)
    assert server.asked[-1][0].endswith("after=7")

    server.replies = [DROP]
    with pytest.raises(UnavailableError, match="did not answer"):
        list(server.client.progress("s", patience_s=0))


def test_another_kind_of_server_is_named_as_such(server):
    server.replies = [{"hello": "world"}]
    with pytest.raises(UnavailableError, match="not that of a benchfleet coordinator"):
        server.client.results()


def test_an_address_needs_its_scheme():
    with pytest.raises(InputError, match="http://"):
        Client("lab:8000", "token")
