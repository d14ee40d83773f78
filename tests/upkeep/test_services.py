"""The systemd units' own command lines, run as plain processes, over TLS with a private authority."""

import configparser
import shutil
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest
from typer.testing import CliRunner

from benchfleet import Client
from benchfleet.cli.main import app
from benchfleet.coordinator.broker import Broker
from benchfleet.lab.announcement import running_server
from benchfleet.lab.http_server import tls_context
from benchfleet_contract.errors import BenchfleetError, InputError, UnavailableError
from tests.support import models
from tests.support.parts import ROOT, eventually, free_port, missing
from tests.support.servers import private_authority
from tests.support.shell import COMMAND, Shell

UNITS = ROOT / "deploy" / "systemd"
INSTALLED = "/opt/benchfleet/bin/benchfleet"
WORKER_TOKEN = "a-worker-token-for-this-test"
SWEEP = "{model: m.onnx, iterations: 5, warmup: 0, max_repeats: 0}"


def arguments_of(unit, replacements):
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read(UNITS / f"benchfleet-{unit}.service")
    line = parsed["Service"]["ExecStart"].removeprefix(f"{INSTALLED} ")
    for old, new in replacements.items():
        line = line.replace(old, new)
    return line


def test_systemd_finds_no_fault_in_the_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        missing("systemd-analyze is not installed")
    for unit in UNITS.iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace(INSTALLED, str(COMMAND)))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    # A misspelt key is only a warning.
    assert (done.returncode, [line for line in done.stderr.splitlines() if "benchfleet" in line]) == (0, [])


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return private_authority(tmp_path_factory.mktemp("pki"))


def test_unusable_certificates_are_named(pki):
    with pytest.raises(InputError, match="its own unencrypted key"):
        tls_context(pki / "lab.pem", pki / "ca.key")
    with pytest.raises(InputError, match=r"Can't read .*absent\.pem"):
        tls_context(pki / "absent.pem", None)


@pytest.fixture
def broker_url(pki, tmp_path):
    if not shutil.which("redis-server"):
        missing("redis-server is not installed")
    port = free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --requirepass secret"
    files = ["--tls-cert-file", pki / "lab.pem", "--tls-key-file", pki / "lab.key", "--save", ""]
    with subprocess.Popen(
        ["redis-server", *options.split(), *files], cwd=tmp_path, stdout=subprocess.PIPE
    ) as redis:
        try:
            assert any(b"Ready to accept" in line for line in redis.stdout)
            yield f"rediss://:secret@127.0.0.1:{port}/0?ssl_ca_certs={pki}/ca.pem"
        finally:
            redis.kill()


def serve_line(pki, port):
    options = f"--port {port} --tls-cert {pki}/lab.pem --tls-key {pki}/lab.key"
    return arguments_of("coordinator", {"$SERVE_OPTIONS": options})


def wait_until_up(url, pki, process, shell):
    def is_up():
        assert process.poll() is None, (shell.folder / "serve.log").read_text()
        with suppress(httpx.TransportError):
            trust = ssl.create_default_context(cafile=pki / "ca.pem")
            return httpx.get(f"{url}/healthz", verify=trust, trust_env=False).is_success

    eventually(is_up, what="the coordinator")


def in_process(home, monkeypatch, *arguments):
    monkeypatch.setenv("BENCHFLEET_HOME", str(home))
    monkeypatch.setattr("benchfleet.cli.upkeep.raise_on_signals", lambda: None)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_the_units_run_a_lab_over_tls_and_back_it_up(pki, broker_url, tmp_path, monkeypatch):
    port = free_port()
    url, broker = f"https://127.0.0.1:{port}", {"BENCHFLEET_BROKER_URL": broker_url}
    host = Shell(tmp_path / "host", BENCHFLEET_WORKER_TOKEN=WORKER_TOKEN, **broker)
    rack = Shell(tmp_path / "rack", BENCHFLEET_URL=url, BENCHFLEET_TOKEN=WORKER_TOKEN, **broker)
    worker_line = arguments_of("worker", {"$WORKER_OPTIONS": "--name rack"})
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with (
        host.service(serve_line(pki, port)) as coordinator,
        rack.service(worker_line, SSL_CERT_FILE=str(pki / "ca.pem")) as worker,
    ):
        wait_until_up(url, pki, coordinator, host)
        secret = running_server(tmp_path / "host" / "home").secret
        with Client(url, secret) as wary, pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            wary.devices()
        monkeypatch.setenv("SSL_CERT_FILE", str(pki / "ca.pem"))
        with Client(url, secret) as client:
            eventually(client.devices, what=f"the worker; see {rack.folder}")
            models.tiny(tmp_path / "m.onnx")
            (tmp_path / "s.yaml").write_text(SWEEP)
            assert client.wait(client.submit(tmp_path / "s.yaml").id).counts["succeeded"] == 1
        host(arguments_of("backup", {"/var/backups/benchfleet": str(tmp_path)}))
        with pytest.raises(BenchfleetError, match="is running"):
            in_process(tmp_path / "host" / "home", monkeypatch, "restore", tmp_path / "lab.zip")
    assert (worker.returncode, coordinator.returncode) == (0, 0)
    assert "There is no lab" in in_process(tmp_path / "new", monkeypatch, "gc")
    assert "Restored " in in_process(tmp_path / "new", monkeypatch, "restore", tmp_path / "lab.zip")
    assert in_process(tmp_path / "new", monkeypatch, "gc", "--dry-run") == "Would collect nothing.\n"


def test_a_broker_with_an_unknown_certificate_is_refused(broker_url):
    with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        Broker(broker_url.partition("?")[0]).check()


def test_the_built_in_worker_and_the_homes_commands_need_no_certificate(pki, tmp_path, monkeypatch):
    port, host = free_port(), Shell(tmp_path)
    with host.service(serve_line(pki, port)) as coordinator:
        wait_until_up(f"https://127.0.0.1:{port}", pki, coordinator, host)
        assert '"kind": "cpu"' in in_process(tmp_path / "home", monkeypatch, "devices", "--format", "json")
