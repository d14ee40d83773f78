"""`benchfleet worker` as its own process, on a real Redis."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import models
from tests.support.parts import eventually
from tests.support.servers import Redis, running
from tests.worker.coordinator import TOKEN, ScriptedCoordinator


@pytest.fixture
def redis():
    with running(Redis) as server:
        yield server


@pytest.fixture
def launch(tmp_path):
    processes = []
    (tmp_path / "worker.yaml").write_text("kinds: [cpu]\nshutdown_grace: 600")

    def launch(name="w", **settings):
        program = Path(sys.executable).with_name("benchfleet")
        variables = {f"BENCHFLEET_{key.upper()}": value for key, value in settings.items()}
        process = subprocess.Popen(
            [program, "worker", "--name", name, "--config", tmp_path / "worker.yaml"],
            env=os.environ | variables | {"BENCHFLEET_HOME": str(tmp_path / "home")},
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        return process

    yield launch
    for process in processes:
        process.kill()
        process.wait()


def test_it_outlasts_its_coordinator_and_broker_and_stops_cleanly(launch, redis, tmp_path):
    with closing(ScriptedCoordinator(redis.url)) as lab:
        lab.unavailable = {"heartbeat"}
        process = launch(lab.worker, url=lab.url, token=TOKEN, broker_url=redis.url)
        assert any("Trying again" in line for line in process.stderr)
        assert not (tmp_path / "home" / "worker-alive").exists()
        lab.unavailable = set()
        eventually((tmp_path / "home" / "worker-alive").exists)
        assert lab.run(models.tiny(tmp_path / "tiny.onnx")).status == "succeeded"

        redis.stop()
        redis.start()
        attempt = lab.send(models.hanging(tmp_path / "hanging.onnx"))
        lab.wait_for_phase(attempt, "measuring")
        process.terminate()
        eventually(lambda: sum(beat.leaving and beat.attempts == [attempt] for beat in lab.heartbeats) > 2)
        process.terminate()
        log = process.communicate(timeout=60)[1]
    assert (process.returncode, lab.outcomes[attempt].status) == (0, "returned")
    assert lab.heartbeats[-1].leaving
    assert f"Job 1.1 (test) on {lab.worker}-cpu: succeeded" in log
    assert "Traceback" not in log


def test_another_version_is_told_so(launch, redis, coordinator):
    coordinator.upgraded = True
    process = launch(url=coordinator.url, token=TOKEN, broker_url=redis.url)
    log = process.communicate(timeout=60)[1]
    assert (process.returncode, "another protocol" in log, "Traceback" in log) == (1, True, False)


def test_a_refused_broker_is_named_without_its_password(launch, redis, coordinator):
    process = launch(url=coordinator.url, token=TOKEN, broker_url=f"redis://:hunter2@127.0.0.1:{redis.port}")
    log = process.communicate(timeout=60)[1]
    assert (process.returncode, "Can't use the broker" in log) == (1, True)
    assert "hunter2" not in log and "Traceback" not in log


def test_missing_settings_are_named(launch):
    process = launch(token=TOKEN)
    log = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert [f"BENCHFLEET_{name}" in log for name in ("URL", "TOKEN", "BROKER_URL")] == [True, False, True]
