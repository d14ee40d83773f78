"""The consumer on a real Redis, which misbehaves."""

import json
import queue
import signal
import socket
import threading
from contextlib import suppress

import pytest
import redis
from celery import Celery

from benchfleet_contract.attempts import RUN_ATTEMPT_TASK, celery_settings, worker_queue
from benchfleet_worker.link import tasks
from tests.support.parts import eventually

QUEUE = worker_queue("w")


class Cable:
    """A way to Redis whose connections can fall silent without closing, as when a firewall forgets them."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self._ends, self._silent = self._listener.getsockname()[1], [], set()
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def silence(self):
        self._silent.update(self._ends)

    def close(self):
        for end in (self._listener, *self._ends):
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, port):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.socket()
                self._ends += [near, far]
                far.connect_ex(("127.0.0.1", port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, destination):
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self._silent:
                destination.sendall(data)
        if source not in self._silent:
            with suppress(OSError):
                destination.shutdown(socket.SHUT_RDWR)


class Consuming:
    def __init__(self, server):
        self.server, self.cable, self.handled = server, Cable(server.port), queue.SimpleQueue()
        self.redis = redis.Redis.from_url(server.url)
        self.celery = Celery(set_as_current=False)
        self.celery.conf.update(celery_settings(server.url))
        url = server.url.replace(f":{server.port}/", f":{self.cable.port}/")
        self.consumer = tasks.TaskConsumer("w", url, self.handled.put)

    def send(self, *args, task=RUN_ATTEMPT_TASK):
        with self.celery.connection_for_write() as connection:
            self.celery.send_task(task, args, queue=QUEUE, connection=connection)

    def delivers(self, attempt):
        """As the scheduler does, it sends until the attempt is started."""

        def arrived():
            self.send(attempt)
            with suppress(queue.Empty):
                while self.handled.get(timeout=0.3) != attempt:
                    pass
                return True

        eventually(arrived, 40, attempt)


@pytest.fixture
def lab(redis_server, monkeypatch):
    monkeypatch.setattr(tasks, "_SILENCE_S", 0.3)
    monkeypatch.setattr(tasks, "_RETRY_S", 0.1)
    # Or a silence that falls within another exchange would cost the usual 10 s.
    impatient = {"broker_transport_options": {"socket_timeout": 1.5}}
    monkeypatch.setattr(tasks, "celery_settings", lambda url: celery_settings(url) | impatient)
    lab = Consuming(redis_server)
    lab.consumer.start()
    lab.delivers("first")
    yield lab
    lab.consumer.stop()
    lab.cable.close()
    lab.redis.close()


def test_it_outlasts_a_flush_a_restart_a_freeze_and_a_silent_link(lab, caplog):
    lab.redis.flushall()
    lab.delivers("flushed")

    lab.server.stop()
    lab.server.start()
    lab.delivers("restarted")

    caplog.clear()
    lab.server.process.send_signal(signal.SIGSTOP)
    eventually(lambda: caplog.records, what="the freeze to be noticed")
    lab.server.process.send_signal(signal.SIGCONT)
    lab.delivers("thawed")

    lab.cable.silence()
    lab.delivers("silenced")


def test_junk_is_dropped(lab, caplog):
    envelope = {"content-type": "application/json", "content-encoding": "utf-8", "body": "{"}
    envelope["properties"] = {"delivery_tag": "t", "delivery_info": {"exchange": "", "routing_key": QUEUE}}
    headers = ({}, {"task": RUN_ATTEMPT_TASK}, {"task": RUN_ATTEMPT_TASK, "id": "1"}, {"task": []})
    junk = [7, [], {}, None, {"properties": 1}, *(envelope | {"headers": each} for each in headers)]
    lab.redis.lpush(QUEUE, b"\xff\x00", b"", b"[" * 100_000, *map(json.dumps, junk))
    lab.send("a", task="another.task")
    for args in ([], [5], [["a"]], ["../workers/w/heartbeat?"]):
        lab.send(*args)
    lab.send("last")
    handled = list(iter(lambda: lab.handled.get(timeout=30), "last"))
    assert set(handled) <= {"first"}
    assert "Unrecoverable" not in caplog.text
    eventually(lambda: not lab.redis.hlen("unacked"), 10, "every message to be acknowledged")
