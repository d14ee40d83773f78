"""The witness and the proxies really see, hold, drop and repeat."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx
import pytest
import redis

from benchfleet.coordinator.broker import Broker
from benchfleet_contract.attempts import worker_queue
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Tensor
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from tests.chaos.broker_proxy import BrokerProxy
from tests.chaos.checks import devices_run_one_benchmark_at_a_time
from tests.chaos.http_proxy import HttpProxy, Traffic
from tests.chaos.processes import filled
from tests.chaos.witness import Witness, build_library
from tests.support import models
from tests.support.parts import eventually, missing


@pytest.fixture
def witness(tmp_path):
    if sys.platform != "linux":
        missing("Linux, to preload the witness")
    return Witness(tmp_path / "witness", build_library(tmp_path))


def test_the_witness_tells_benchmarks_that_overlap_from_agents_that_only_wait(witness, tmp_path):
    def overlaps():
        return list(devices_run_one_benchmark_at_a_time(SimpleNamespace(timings={"host": witness.timings()})))

    transport, model = LocalTransport(), models.tiny(tmp_path / "m.onnx")
    command = Command(
        [sys.executable, "-m", "benchfleet_agents", "onnxruntime"],
        runtime_named("onnxruntime").start_variables | {"LD_PRELOAD": str(witness.library)},
    )
    with ExitStack() as cleanup:
        agents = [Agent(lambda: transport.launch(command), 120, threading.Event(), []) for _ in range(3)]
        for agent in agents:
            cleanup.callback(agent.close)
            agent.load({"runtime": "onnxruntime", "backend": "cpu", "model": str(model)})
            agent.bind([Tensor("x", "float32", (1, 4), bytes(16))])
        first_run_ms = agents[0].run(ONE_RUN, ONE_RUN)[0].runs_ns[0] / 1e6
        agents[0].report(first_run_ms, first_run_ms)

        hold = witness.hold("measuring")
        slow = threading.Thread(target=agents[1].run, args=[ONE_RUN])
        slow.start()
        eventually(lambda: hold.caught)
        assert [timing.first_run_ms for timing in witness.timings()] == [pytest.approx(first_run_ms), None]
        assert overlaps() == []

        agents[2].run(ONE_RUN)
        eventually(overlaps, what="the overlap to show")
        assert slow.is_alive()
        hold.release()
        slow.join()


def test_the_witness_skews_the_wall_clock_of_its_own_programs(witness):
    witness.skew_clock(-7200)
    before = time.time()
    told = subprocess.check_output(
        [sys.executable, "-Sc", "import time; print(time.time())"], env={"LD_PRELOAD": str(witness.library)}
    )
    assert before <= float(told) + 7200 <= time.time()


def test_a_real_disk_is_never_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_blocks=2**20, f_frsize=4096))
    # The folder is absent, so that nothing could be written even without the guard.
    with pytest.raises(AssertionError, match="real disk"), filled(tmp_path / "absent"):
        pass


@contextmanager
def counting_server(arrivals):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            arrivals.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    ("fate", "arrives", "is_answered"),
    [("pass", 1, True), ("drop request", 0, False), ("drop reply", 1, False), ("repeat", 3, True)],
)
def test_a_request_meets_its_fate(fate, arrives, is_answered):
    arrivals, traffic = [], Traffic()
    trap = traffic.trap(lambda exchange: exchange.action == "finish")
    trap.fate, body = fate, {"steps": [{"attempt": "x", "outcome": {"status": "returned"}}]}
    threading.Thread(target=lambda: (eventually(lambda: trap.caught), trap.release())).start()
    with counting_server(arrivals) as port, HttpProxy("a", port, traffic) as proxy:
        try:
            answered = httpx.post(f"{proxy.url}/attempts/steps", json=body, trust_env=False).is_success
        except httpx.TransportError:
            answered = False
        eventually(lambda: len(traffic.exchanges) == arrives)
    assert (answered, arrivals) == (is_answered, [body] * arrives)
    assert all(exchange.acknowledged and exchange.subject == "x" for exchange in traffic.exchanges)


def test_a_message_is_dropped_or_repeated(redis_server):
    with BrokerProxy(redis_server.port) as proxy, redis.Redis.from_url(redis_server.url) as client:
        broker = Broker(redis_server.url.replace(f":{redis_server.port}/", f":{proxy.port}/"))
        proxy.copies.put(0)
        proxy.copies.put(3)
        lengths = []
        for attempt in "xyz":
            broker.send("a", attempt)
            lengths.append(client.llen(worker_queue("a")))
        broker.close()
    assert lengths == [0, 3, 4]
    assert list(proxy.messages) == list("xyz")
