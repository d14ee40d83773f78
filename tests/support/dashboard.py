"""The dashboard of a `bench`, in process, and a browser."""

import csv
import io
import re
import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.testclient import TestClient

from benchfleet.web.app import with_dashboard
from tests.support.web_runtime import chromium

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Visitor(TestClient):
    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/login").text)[1]

    def act(self, path, files=None, follow_redirects=True, **fields):
        data = {"csrf": self.csrf, **fields}
        return self.post(path, data=data, files=files, follow_redirects=follow_redirects)


def visitor(bench, anonymous_read=False):
    return Visitor(with_dashboard(bench.app, bench.coordinator, 2**21, anonymous_read=anonymous_read))


def exported(client, address, **params):
    reply = client.get(address, params={**params, "format": "csv"})
    assert reply.status_code == 200, reply.text
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def sign_in(client, token):
    assert client.act("/login", token=token, follow_redirects=False).status_code == 303
    return client


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=FLAGS)


@contextmanager
def served(bench):
    """Its address on loopback."""
    app = with_dashboard(bench.app, bench.coordinator, 2**21, anonymous_read=False)
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def sign_in_page(page, token):
    page.goto("/login")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.wait_for_url("/")
    return page


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
