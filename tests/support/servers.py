"""Real PostgreSQL and Redis, started on loopback for a test run."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from functools import cached_property
from http.server import ThreadingHTTPServer
from pathlib import Path

import psycopg
import redis

from benchfleet.lab.http_server import tls_context
from benchfleet.store.database import Database
from tests.support.parts import eventually, free_port, missing


def _answers(connect, failure):
    try:
        connect()
    except failure:
        return False
    return True


class Postgres:
    fsync = "off"

    def __init__(self, folder):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not found:
            missing("PostgreSQL's initdb is not installed")
        self._programs, self._data, self.port = Path(found).resolve().parent, folder / "data", free_port()
        # PostgreSQL refuses to run as root.
        self._as_user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if self._as_user:
            shutil.chown(folder, "nobody")
        initdb = [
            self._programs / "initdb",
            "-D",
            self._data,
            "-U",
            "bench",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "-N",
        ]
        if not self._data.exists():
            subprocess.run([*initdb, "--locale=C"], check=True, capture_output=True, **self._as_user)

    def start(self):
        options = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        # An odd zone shows up any time that is read back without being converted.
        options |= {"fsync": self.fsync, "timezone": "Asia/Kathmandu"}
        flags = [f"--{name}={value}" for name, value in options.items()]
        self.process = subprocess.Popen(
            [self._programs / "postgres", "-D", self._data, *flags],
            stderr=subprocess.DEVNULL,
            **self._as_user,
        )
        eventually(
            lambda: _answers(lambda: self._connect().close(), psycopg.OperationalError), what="PostgreSQL"
        )

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def new_database(self, template="template1"):
        name = f"test_{secrets.token_hex(6)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"postgresql+psycopg://bench@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        with self._connect() as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def database_for(self, request):
        """Empty, but a test with a `bench` gets a copy of the tables, which is quicker than making them."""
        return (
            self.new_database(self._with_tables) if "bench" in request.fixturenames else self.new_database()
        )

    @cached_property
    def _with_tables(self):
        url = self.new_database()
        Database(url, self._data.with_name("home")).close()
        return url.rpartition("/")[2]

    def _connect(self):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user="bench", dbname="postgres", autocommit=True
        )


class Redis:
    def __init__(self, folder):
        if not shutil.which("redis-server"):
            missing("redis-server is not installed")
        self._folder, self.port, self._password = folder, free_port(), secrets.token_hex(8)
        self.url = f"redis://:{self._password}@127.0.0.1:{self.port}/0"

    def start(self):
        options = [
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--requirepass",
            self._password,
            "--save",
            "",
        ]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        with redis.Redis.from_url(self.url) as client:
            eventually(lambda: _answers(client.ping, redis.ConnectionError), what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running(kind, kept=None):
    """Its data is thrown away, unless there is a folder to be `kept`."""
    if kept:
        kept.mkdir(parents=True, exist_ok=True)
    # Not under pytest's own folder, which another user can't enter.
    with tempfile.TemporaryDirectory(prefix="benchfleet-test-") as folder:
        server = kind(kept or Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


def private_authority(folder):
    """Fills the folder with ca.pem, and with lab.pem and lab.key for 127.0.0.1."""
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for line in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=lab -keyout lab.key -out lab.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {line}".split(), cwd=folder, check=True, capture_output=True)
    return folder


@contextmanager
def http_server(handler, pki=None):
    """Serves on a free loopback port, at its `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http{'s' * bool(pki)}://127.0.0.1:{server.server_port}"
        if pki:
            server.socket = tls_context(pki / "lab.pem", pki / "lab.key").wrap_socket(
                server.socket, server_side=True
            )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
