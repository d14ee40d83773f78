"""Uvicorn on a thread, so the main thread keeps its signals."""

import asyncio
import socket
import ssl
import threading
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from benchfleet_contract.errors import BenchfleetError, InputError

_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise BenchfleetError(f"Can't listen on {host}:{port}: {error.strerror}") from None
    # Connections inherit this. Without it, each reply can stall 40 ms between its header and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    host = _WILDCARDS.get(host, host)
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def guessed_url(host: str, listener: socket.socket, scheme: str) -> str | None:
    """Where people are likely to reach it. A container knows neither its host's name nor its outer port."""
    if any(Path(mark).exists() for mark in ("/.dockerenv", "/run/.containerenv")) and host in _WILDCARDS:
        return None
    name = socket.getfqdn() if host in _WILDCARDS else host
    return f"{scheme}://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


def tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    files = f"{certificate} and {key}" if key else str(certificate)
    try:
        # With no password given, OpenSSL would ask the terminal for that of an encrypted key.
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(f"{files} must hold a PEM certificate and its own unencrypted key.") from None
    except OSError as error:
        raise InputError(f"Can't read {files}: {error.strerror}") from None
    return context


class HttpServer:
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        self._app = app
        self._servers: dict[socket.socket, uvicorn.Server] = {}
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="http", daemon=True)
        self.add(listener)

    def add(self, listener: socket.socket, tls: ssl.SSLContext | None = None) -> None:
        """Before `start`."""
        config = uvicorn.Config(
            self._app,
            ssl_context_factory=(lambda *_: tls) if tls else None,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            # Longer than any client's, so it is never the server that closes a connection about to be used.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        self._servers[listener] = uvicorn.Server(config)

    def start(self) -> None:
        self._thread.start()

    def stop(self, *, wait: bool) -> None:
        for server in self._servers.values():
            server.should_exit = True
        if wait:
            self._thread.join()

    async def _serve(self) -> None:
        await asyncio.gather(*(server.serve([listener]) for listener, server in self._servers.items()))
