"""What the coordinator fetches. Every host here is one of the test's own servers, under one of two names."""

import gzip
import hashlib
import shutil
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import pytest
from huggingface_hub import constants

from benchfleet.sources.policy import SourcePolicy
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_REDIRECTS
from tests.limits.test_paths import external, model_with
from tests.support.dashboard import sign_in, visitor
from tests.support.servers import http_server

COMMIT = "1" * 40
MODEL = model_with(external("w"))
ENDLESS = object()
WAYS = {
    "web": ("{}/m.onnx", "/m.onnx", "/w"),
    "hub": ("hf://org/repo/m.onnx", "/org/repo/resolve/main/m.onnx", f"/org/repo/resolve/{COMMIT}/w"),
}


class Replies(BaseHTTPRequestHandler):
    """Each path has a body, or a body and headers."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        reply = self.server.replies[self.path]
        body, headers = reply if isinstance(reply, tuple) else (reply, {})
        self.send_response(302 if "Location" in headers else 200)
        for name, value in (headers | {"X-Repo-Commit": COMMIT}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while body is ENDLESS:
                self.wfile.write(bytes(2**16))
            self.wfile.write(body)

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(name):
    with http_server(Replies) as server:
        server.replies, server.asked, server.url = {}, [], f"http://{name}:{server.server_port}"
        yield server


@pytest.fixture
def origin(monkeypatch):
    with serving("127.0.0.1") as server:
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        yield server


@pytest.fixture
def other():
    with serving("localhost") as server:
        yield server


@pytest.fixture
def fetch(lab, origin):
    browser = sign_in(visitor(lab), lab.secret("ann", "submit"))

    def fetch(way, *more_hosts):
        hosts = ("127.0.0.1", "huggingface.co", *more_hosts)
        lab.coordinator.sources = SourcePolicy(hosts=hosts, max_file_bytes=2**20, repositories=("*",))
        reply = browser.act("/submit", address=WAYS[way][0].format(origin.url), follow_redirects=False)
        assert list(lab.coordinator.blobs.incoming.iterdir()) == []
        return "queued" if reply.status_code == 303 else reply.text

    return fetch


def redirect(url, body=b""):
    return body, {"Location": url}


@pytest.mark.parametrize("way", WAYS)
def test_every_redirect_is_held_to_the_list_and_gets_no_token(lab, fetch, origin, other, way):
    _, model, weights = WAYS[way]
    files = {model: MODEL, weights: b"weights"}
    other.replies = files
    for moved in files:
        other.asked.clear()
        shutil.rmtree(lab.coordinator.blobs.folder / "fetched", ignore_errors=True)
        origin.replies = files | {moved: redirect("/hop"), "/hop": redirect(other.url + moved)}
        assert "may not fetch from localhost" in fetch(way)
        assert other.asked == []
        assert fetch(way, "localhost") == "queued"
        assert other.asked == [(moved, None)]
    assert {login for _, login in origin.asked} == {"Bearer hf_made_up" if way == "hub" else None}
    assert lab.coordinator.blobs.path(hashlib.sha256(b"weights").hexdigest()).read_bytes() == b"weights"


@pytest.mark.parametrize("way", WAYS)
def test_a_fetch_is_bounded(fetch, origin, monkeypatch, tmp_path, way):
    _, model, weights = WAYS[way]
    for reply, outcome in [
        (ENDLESS, "BENCHFLEET_MAX_UPLOAD_GB"),
        ((b"", {"Content-Length": str(2**40)}), "BENCHFLEET_MAX_UPLOAD_GB"),
        ((gzip.compress(bytes(2**21)), {"Content-Encoding": "gzip"}), "BENCHFLEET_MAX_UPLOAD_GB"),
        ((gzip.compress(gzip.compress(b"w")), {"Content-Encoding": "gzip, gzip"}), "is encoded as"),
        (redirect(weights), f"limit of {MAX_REDIRECTS} redirects"),
        (redirect(f"file://localhost{tmp_path}/w"), "use a path, https:// or hf://"),
        (redirect("/full", ENDLESS), "queued"),
    ]:
        origin.replies = {model: MODEL, weights: reply, "/full": bytes(2**20)}
        assert outcome in fetch(way)
    monkeypatch.setattr("benchfleet.coordinator.schedules.fetching.MAX_FETCH_S", 0)
    assert "Gave up" in fetch(way)


def test_the_list_goes_by_the_whole_host():
    """Only the policy is asked; nothing is fetched."""
    policy = SourcePolicy(hosts=("builds.example", "huggingface.co"))
    for source in ("https://BUILDS.example/m", "hf://org/repo/m", "https://files.hf.co/m"):
        policy.check(source, for_admin=False)
    for source in (
        "https://builds.example.other.example/m",
        "https://other.example/builds.example",
        "https://builds.example@other.example/m",
        "http://builds.example/m",
        "hf://org/repo@../m",
    ):
        with pytest.raises(InputError):
            policy.check(source, for_admin=True)
    with pytest.raises(InputError, match="may not fetch from huggingface"):
        SourcePolicy(hosts=("builds.example",)).check("hf://org/repo/m", for_admin=True)
