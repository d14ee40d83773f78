"""Connections to one phone's services. Every wait is bounded, and every failure is a LabFault."""

import socket
import struct
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from adbutils import AdbClient, AdbConnection, AdbError, AdbTimeout

from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.transports.adb.listing import Listing, parse_listings
from benchfleet_worker.transports.adb.server import AdbServer
from benchfleet_worker.transports.base import Sent

ANSWER_TIMEOUT_S = 10.0
_LIST_TIMEOUT_S = 4.0
_SYNC_CHUNK_BYTES = 64 * 1024
_SYNC_HEADER = struct.Struct("<4sI")
_PLAIN_FILE_MODE = 0o100644
_LINK_ERRORS = (AdbError, EOFError, OSError)


class Unresponsive(LabFault):
    """The link is up, but nothing answers."""


class _Connection(AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> socket.socket:
        # adbutils would answer a refused connection by starting its own adb, noisily and for up to 20 s.
        stream: socket.socket = self._create_socket()
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return stream


class _Client(AdbClient):  # type: ignore[misc]
    def make_connection(self, timeout: float | None = None) -> AdbConnection:
        connection = _Connection(self.host, self.port)
        connection.conn.settimeout(timeout or ANSWER_TIMEOUT_S)
        return connection


def list_connections(server: AdbServer) -> list[Listing]:
    try:
        with _Client(server.host, server.port).make_connection(_LIST_TIMEOUT_S) as connection:
            connection.send_command("host:devices-l")
            connection.check_okay()
            return parse_listings(connection.read_string_block())
    except _LINK_ERRORS as error:
        raise LabFault(f"the adb server on port {server.port} does not answer ({error})") from error


def _spare(phone_port: int) -> str:
    """A second way to where the port leads. Nothing connects to it, and it is changed after the port.

    The adb server aborts, dropping every phone, at a connection to a place that no reverse leads to. It
    forgets a reverse when asked to, while the phone goes on accepting connections until it has answered.
    """
    return f"localabstract:benchfleet-{phone_port}"


class AdbLink:
    def __init__(self, server: AdbServer, listing: Listing) -> None:
        self.address = listing.address
        self.heard_at = time.monotonic()
        self.failing = False
        """Set by any fault, so that the phone is offline before the next scan, until it answers again."""
        self._client = client = _Client(server.host, server.port)
        self._on_network = not listing.usb_port and ":" in listing.address
        if listing.transport_id:
            self._device = client.device(transport_id=listing.transport_id)
        else:
            self._device = client.device(serial=listing.address)

    def note_answer(self) -> None:
        self.heard_at = time.monotonic()
        self.failing = False

    def has_shell_v2(self) -> bool:
        with self._faults(), self._device.open_transport("features", ANSWER_TIMEOUT_S) as connection:
            return "shell_v2" in connection.read_string_block().split(",")

    def open(self, service: str, timeout_s: float | None = None) -> AdbConnection:
        with self._faults():
            connection = self._device.open_transport(timeout=timeout_s or ANSWER_TIMEOUT_S)
            connection.send_command(service)
            connection.check_okay()
        self.note_answer()
        return connection

    def ping(self) -> None:
        """adbd itself answers this, so it starts no process beside a measurement."""
        with self._faults(), self.open("sync:").conn as stream:
            stream.sendall(_SYNC_HEADER.pack(b"QUIT", 0))

    def reconnect(self) -> None:
        """`adb reconnect`, of this phone alone. It is then listed afresh, so this link is spent."""
        with self._faults():
            with self._device.open_transport("reconnect", ANSWER_TIMEOUT_S) as connection:
                dropped = connection.read_string_block().startswith("reconnecting")
            # adb finds a phone on USB again by itself, but forgets one on the network.
            deadline = time.monotonic() + ANSWER_TIMEOUT_S
            while dropped and self._on_network and time.monotonic() < deadline:
                time.sleep(0.2)
                if self._client.connect(self.address, 2 * ANSWER_TIMEOUT_S).startswith("connected"):
                    break

    def reverse(self, phone_ports: Sequence[int], host_port: int) -> int:
        """Lead the first of the phone's ports that is free to a port on the adb server's loopback."""
        for port in phone_ports:
            refusal = self._ask_reverse(f"forward:tcp:{port};tcp:{host_port}")
            if refusal is None:
                self._ask_reverse(f"forward:{_spare(port)};tcp:{host_port}")
                return port
        raise LabFault(f"adb reverse failed on {self.address}: {refusal}")

    def remove_reverse(self, phone_port: int) -> None:
        self._ask_reverse(f"killforward:tcp:{phone_port}")
        self._ask_reverse(f"killforward:{_spare(phone_port)}")

    def _ask_reverse(self, request: str) -> str | None:
        """Why the phone refused, if it did."""
        with self._faults(), self.open(f"reverse:{request}") as connection:
            return None if connection.read_exact(4) == b"OKAY" else str(connection.read_string_block())

    def upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None:
        # adbutils' own push can't be stopped, ignores short writes and drops the reason for a failure.
        with source.open("rb") as file:
            connection = self.open("sync:")
            with self._faults(), connection.conn as stream:
                request = f"{destination},{_PLAIN_FILE_MODE}".encode()
                stream.sendall(_SYNC_HEADER.pack(b"SEND", len(request)) + request)
                while chunk := file.read(_SYNC_CHUNK_BYTES):
                    if stop.is_set():
                        raise Stopped("stopped while pushing files")
                    stream.sendall(_SYNC_HEADER.pack(b"DATA", len(chunk)) + chunk)
                    self.note_answer()
                    sent(file.tell())
                stream.sendall(_SYNC_HEADER.pack(b"DONE", int(time.time())))
                verdict, length = _SYNC_HEADER.unpack(connection.read_exact(_SYNC_HEADER.size))
                if verdict != b"OKAY":
                    raise LabFault(f"pushing to {self.address} failed: {connection.read_string(length)}")

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (AdbTimeout, TimeoutError) as error:
            self.failing = True
            raise Unresponsive(f"{self.address} or its adb server has stopped answering") from error
        except _LINK_ERRORS as error:
            self.failing = True
            raise LabFault(f"the adb link to {self.address} is down ({error})") from error
