"""A loopback proxy between the coordinator and Redis, which drops or repeats a job's message."""

import base64
import json
import queue
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


class BrokerProxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port, self.port = upstream_port, self.server_address[1]
        self.copies = queue.SimpleQueue()
        """Put a number here, and the next message is delivered that many times."""
        self.messages = {}
        """Each attempt's queue and message."""
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def rewrite(self, command):
        if command[0] != b"LPUSH":
            return command
        _, name, message = command
        attempts, *_ = json.loads(base64.b64decode(json.loads(message)["body"]))
        self.messages |= dict.fromkeys(attempts, (name.decode(), json.loads(message)))
        try:
            copies = self.copies.get_nowait()
        except queue.Empty:
            return command
        # LLEN answers as LPUSH does, with a length.
        return [b"LPUSH", name, *[message] * copies] if copies else [b"LLEN", name]


class _Handler(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.upstream_port)) as redis:
            redis.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_replies, args=[redis], daemon=True).start()
            while header := self.rfile.readline():
                words = self.server.rewrite([self._read_word() for _ in range(int(header[1:]))])
                redis.sendall(
                    b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)
                )
            redis.shutdown(socket.SHUT_RDWR)

    def _read_word(self):
        size = self.rfile.readline()
        word = self.rfile.read(int(size[1:]) + 2) if size.endswith(b"\n") else b""
        if not word.endswith(b"\r\n"):
            raise ConnectionAbortedError
        return word[:-2]

    def _pass_replies(self, redis):
        with suppress(OSError):
            while data := redis.recv(65536):
                self.connection.sendall(data)
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)
