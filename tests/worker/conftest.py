from contextlib import closing

import pytest

from benchfleet_worker.config import WorkerConfig
from tests.worker.coordinator import TOKEN, ScriptedCoordinator


@pytest.fixture
def coordinator():
    with closing(ScriptedCoordinator()) as scripted:
        yield scripted


@pytest.fixture
def start_worker(tmp_path):
    workers = []

    def start(coordinator, token=TOKEN, **config):
        worker = coordinator.new_worker(
            tmp_path / "home", WorkerConfig(**{"kinds": ["cpu"], **config}), token
        )
        workers.append(worker)
        worker.start()
        return worker

    yield start
    for worker in workers:
        worker.stop()
