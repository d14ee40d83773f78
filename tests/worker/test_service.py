import threading
import time
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import psutil
import pytest

from benchfleet_contract.attempts import HeartbeatReply
from benchfleet_contract.errors import AccessError, ConflictError, UnavailableError
from benchfleet_worker.devices.host import host_resource
from benchfleet_worker.link.coordinator import CoordinatorClient
from benchfleet_worker.storage.claims import claimed, lock_folder
from tests.support import models
from tests.support.parts import eventually


def test_stopping_aborts_the_attempt_and_leaves_no_process(coordinator, start_worker, tmp_path):
    threads = set(threading.enumerate())
    before = set(psutil.Process().children(recursive=True))
    worker = start_worker(coordinator)
    attempt = coordinator.send(models.hanging(tmp_path / "m.onnx"))
    coordinator.wait_for_phase(attempt, "measuring")
    started = set(psutil.Process().children(recursive=True)) - before
    assert started
    worker.stop(grace_s=0.2)
    assert coordinator.outcomes[attempt].status == "returned"
    assert (coordinator.heartbeats[-1].leaving, coordinator.heartbeats[-1].attempts) == (True, [])
    assert "celery" not in [thread.name for thread in set(threading.enumerate()) - threads]
    assert psutil.wait_procs(started, timeout=10)[1] == []


def test_an_outcome_survives_a_restart_and_knows_its_age(coordinator, start_worker, tmp_path):
    worker = start_worker(coordinator)
    coordinator.unavailable = {"finish"}
    attempt = coordinator.send(models.tiny(tmp_path / "m.onnx"))
    eventually(lambda: list(tmp_path.glob("home/spool/*/*.json")))
    spooled = time.monotonic()
    worker.stop()
    start_worker(coordinator)
    assert coordinator.heartbeats[-1].attempts == [attempt]
    away_s = time.monotonic() - spooled
    coordinator.unavailable = set()
    assert coordinator.outcome(attempt).measurements[0].age_s >= away_s
    eventually(lambda: not list(tmp_path.glob("home/spool/*/*")))


def test_a_refused_token_is_an_error_at_the_start(coordinator, start_worker):
    with pytest.raises(AccessError, match="token"):
        start_worker(coordinator, token="wrong", kinds=[])


def test_a_namesake_is_watched_afresh_after_the_coordinator_was_away(coordinator, start_worker, monkeypatch):
    replies, waits, send = [True, True, None, True], [], CoordinatorClient.heartbeat

    def heartbeat(client, name, beat):
        waits.append(beat.waited_s > 0)
        if not replies:
            return send(client, name, beat)
        if replies.pop(0):
            return HeartbeatReply(stop=[], lease_s=30, name_is_taken=True)
        raise UnavailableError("away")

    monkeypatch.setattr(CoordinatorClient, "heartbeat", heartbeat)
    monkeypatch.setattr("benchfleet_worker.service.RETRY_S", 0.01)
    start_worker(coordinator, kinds=[])
    assert waits[:5] == [False, True, True, False, True]


def test_a_revoked_token_ends_the_wait(coordinator, start_worker):
    worker = start_worker(coordinator, kinds=[])
    coordinator.token = "another"
    with pytest.raises(AccessError):
        worker.wait()


def test_a_hung_scan_delays_no_heartbeat(coordinator, start_worker, monkeypatch):
    hung, release = threading.Event(), threading.Event()

    class HangsTheSecondTime:
        scanned = False

        def scan(self):
            if self.scanned:
                hung.set()
                release.wait()
            self.scanned = True
            return []

    monkeypatch.setattr("benchfleet_worker.devices.inventory.SCAN_INTERVAL_S", 0.01)
    monkeypatch.setattr("benchfleet_worker.service.device_sources", lambda *_: {"x": HangsTheSecondTime})
    start_worker(coordinator, kinds=[])
    assert hung.wait(30)
    beats = len(coordinator.heartbeats)
    eventually(lambda: len(coordinator.heartbeats) >= beats + 2)
    release.set()


def test_the_configuration_shapes_a_device(coordinator, start_worker, tmp_path):
    settings = {"labels": {"rack": "3"}, "cooldown": 0.01, "claims": {"host": "none", "psu": "shared"}}
    start_worker(coordinator, devices={"*-cpu": settings})
    [device] = coordinator.heartbeats[-1].devices
    assert device.labels == {"rack": "3"}
    assert [(name.partition(":")[0], claim) for name, claim in device.claims.items()] == [("psu", "shared")]
    assert coordinator.run(models.tiny(tmp_path / "m.onnx")).measurements[0].cooldown_s == 0.01


def test_a_job_finishes_within_the_grace_and_no_other_starts(coordinator, start_worker, tmp_path):
    worker, model = start_worker(coordinator), models.tiny(tmp_path / "m.onnx")
    with ThreadPoolExecutor() as pool:
        with claimed(lock_folder(), {host_resource(): "exclusive"}, threading.Event(), print):
            attempt = coordinator.send(model)
            coordinator.wait_for_phase(attempt, "locking")
            stopping = pool.submit(worker.stop, 600)
            eventually(lambda: coordinator.heartbeats[-1].leaving)
            late, beats = coordinator.send(model), len(coordinator.heartbeats)
            eventually(lambda: len(coordinator.heartbeats) > beats + 1)
            assert coordinator.heartbeats[-1].attempts == [attempt]
        stopping.result(60)
    assert coordinator.outcomes[attempt].status == "succeeded"
    assert late in coordinator.unstarted


def test_an_upgraded_coordinator_ends_the_worker_and_loses_no_outcome(coordinator, start_worker, tmp_path):
    worker = start_worker(coordinator)
    coordinator.unavailable = {"finish"}
    attempt = coordinator.send(models.tiny(tmp_path / "m.onnx"))
    eventually(lambda: list(tmp_path.glob("home/spool/*/*.json")))
    coordinator.upgraded = True
    coordinator.unavailable = set()
    with pytest.raises(ConflictError, match="another protocol"):
        worker.wait()
    worker._outbox.flush()
    worker.stop()
    with pytest.raises(ConflictError, match="another protocol"):
        start_worker(coordinator, kinds=[])
    coordinator.upgraded = False
    start_worker(coordinator, kinds=[])
    assert coordinator.outcome(attempt).status == "succeeded"


def test_a_lost_reply_to_start_costs_nothing_and_jobs_leave_nothing_open(coordinator, start_worker, tmp_path):
    start_worker(coordinator)
    model, process = coordinator.artifact(models.tiny(tmp_path / "m.onnx")), psutil.Process()
    coordinator.start_replies_to_lose = 1
    assert coordinator.run(model).status == "succeeded"
    descriptors, threads = process.num_fds(), threading.active_count()
    for attempt in [coordinator.send(model) for _ in range(10)]:
        assert coordinator.outcome(attempt).status == "succeeded"
    eventually(lambda: process.num_fds() <= descriptors and threading.active_count() <= threads, 20)


def test_a_job_sent_while_the_worker_opens_its_queue_is_not_lost(
    coordinator, start_worker, tmp_path, monkeypatch
):
    opening, sent = threading.Event(), threading.Event()

    def slow_queue():
        if threading.current_thread().name == "celery":
            opening.set()
            sent.wait(30)
        return Queue()

    monkeypatch.setattr("kombu.transport.memory.Queue", slow_queue)
    start_worker(coordinator)
    opening.wait(1)
    attempt = coordinator.send(models.tiny(tmp_path / "m.onnx"))
    sent.set()
    assert coordinator.outcome(attempt).status == "succeeded"
