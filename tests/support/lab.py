"""A lab of real processes on loopback: `benchfleet serve`, and workers on a broker."""

from contextlib import ExitStack, suppress

import httpx

from benchfleet import Client
from tests.support.parts import eventually, free_port
from tests.support.shell import COMMAND, Shell


class Lab:
    """`user` is a shell with its own home and an admin's token; `client` is the same user in Python."""

    def __init__(self, folder, command=COMMAND, pki=None, **settings):
        self._folder, self._command, self._settings, self._port = folder, command, settings, free_port()
        self.url = f"http{'s' * bool(pki)}://127.0.0.1:{self._port}"
        self._tls = f" --tls-cert {pki}/lab.pem --tls-key {pki}/lab.key" if pki else ""
        self.host = Shell(folder / "coordinator", command, **settings)
        self._services = ExitStack()

    def __enter__(self):
        with ExitStack() as self._services:
            token = self.host("token create tester --role admin")[0].strip()
            self.user = Shell(
                self._folder / "user", self._command, BENCHFLEET_URL=self.url, BENCHFLEET_TOKEN=token
            )
            self.client = self._services.enter_context(Client(self.url, token))
            self.serve()
            services = self._services.pop_all()
        self._services = services
        return self

    def __exit__(self, *_):
        self._services.close()

    def serve(self):
        self.coordinator = self._services.enter_context(
            self.host.service(f"serve --port {self._port}{self._tls}")
        )
        eventually(self._is_up, what="the coordinator")

    def worker(self, name, options="", **variables):
        """Start a worker with a home and a token of its own, and wait for its first device."""
        shell = Shell(
            self._folder / name,
            self._command,
            BENCHFLEET_URL=self.url,
            BENCHFLEET_TOKEN=self.client.create_token(name, "worker").secret,
            BENCHFLEET_BROKER_URL=self._settings["BENCHFLEET_BROKER_URL"],
            **variables,
        )
        process = self._services.enter_context(shell.service(f"worker --name {name} {options}"))
        eventually(lambda: self.client.devices(f"worker={name}"), what=f"worker {name}; see {shell.folder}")
        return process

    def _is_up(self):
        assert self.coordinator.poll() is None, (self.host.folder / "serve.log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=not self._tls).is_success
        return False
