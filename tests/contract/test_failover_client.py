"""Finding a coordinator that answers, and a file lock that outlives no frozen holder."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from benchfleet_contract import file_leases
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.failover import REPEATABLE, FailoverClient
from tests.support.parts import free_port
from tests.support.servers import http_server


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.awake.wait()
        self.reply(401)

    def do_POST(self):
        self.server.taken.append(self.path)
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == "freeze":
            self.server.awake.clear()
            self.server.awake.wait()
        else:
            self.reply(status)

    def reply(self, status):
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def coordinator(*statuses):
    with http_server(Handler) as server:
        server.statuses, server.taken, server.awake = list(statuses), [], threading.Event()
        server.awake.set()
        try:
            yield server
        finally:
            server.awake.set()


@pytest.mark.parametrize("fault", ["freeze", 503])
@pytest.mark.parametrize("repeatable", [True, False])
def test_only_a_harmless_request_is_repeated_elsewhere(fault, repeatable):
    with coordinator(fault) as first, coordinator() as second:
        client = FailoverClient(f"http://127.0.0.1:{free_port()}, {first.url},{second.url}/lab/", None)
        client.silence_s = 0.3
        try:
            done = client.post("/one", extensions=REPEATABLE if repeatable else {}).is_success
        except httpx.ReadTimeout:
            done = False
        assert client.post("/two").is_success
    assert done == repeatable
    assert first.taken == ["/api/v1/one"]
    assert second.taken == ["/lab/api/v1/one"] * repeatable + ["/lab/api/v1/two"]


def test_a_load_balancers_failure_is_ridden_out():
    with coordinator(502, 504, 200, 502) as balancer, FailoverClient(balancer.url, None) as client:
        assert client.post("/one", extensions=REPEATABLE).is_success
        assert client.post("/two").status_code == 502


def test_every_address_is_checked():
    with pytest.raises(InputError, match="lab2"):
        FailoverClient("http://lab1:8000,lab2:8000", None)


def test_a_holder_that_stands_still_loses_its_lock_and_learns_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(file_leases, "PATIENCE_S", 0.05)
    with (
        file_leases.file_lease(tmp_path / "lock", brief=True) as first_holds,
        file_leases.file_lease(tmp_path / "lock") as second_holds,
    ):
        second_holds()
        with pytest.raises(UnavailableError, match="lock"):
            first_holds()
