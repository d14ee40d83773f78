"""Transports and bundles for tests."""

import hashlib
import threading

from benchfleet_worker.transports.adb.link import AdbLink, list_connections
from benchfleet_worker.transports.adb.server import AdbServer
from benchfleet_worker.transports.adb.transport import AdbShell, AdbTransport
from benchfleet_worker.transports.base import Bundle, Platform


def shell_of(phone):
    server = AdbServer.from_environment()
    (listing,) = [each for each in list_connections(server) if each.address == phone.address]
    return AdbShell(AdbLink(server, listing))


def transport_of(phone, limit_bytes=2**30):
    return AdbTransport(shell_of(phone), Platform("linux", "x86_64"), limit_bytes)


def bundle_of(parent, files, executable=False):
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    key = hashlib.sha256(repr(hashes).encode()).hexdigest()
    for name, content in files.items():
        (parent / key / name).parent.mkdir(parents=True, exist_ok=True)
        (parent / key / name).write_bytes(content)
    return Bundle(key, parent / key, hashes, executable)


def pushed(transport, *bundles):
    """Stage them, and return what was announced."""
    announced = []
    transport.stage(bundles, threading.Event(), announced.append)
    return announced
