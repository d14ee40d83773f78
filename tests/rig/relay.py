"""Offers a Unix socket, which crosses network namespaces, on a free loopback port."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, path):
        self._path = str(path)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.connect(self._path)
            requests = threading.Thread(target=_copy, args=[client, server], daemon=True)
            requests.start()
            _copy(server, client)
            requests.join()


def _copy(source, destination):
    with suppress(OSError):
        while data := source.recv(256 * 1024):
            destination.sendall(data)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_WR)
