from contextlib import closing

import pytest

from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.service import Worker
from tests.worker.coordinator import TOKEN, ScriptedCoordinator


@pytest.fixture
def coordinator():
    with closing(ScriptedCoordinator()) as scripted:
        yield scripted


@pytest.fixture
def start_worker(tmp_path):
    workers = []

    def start(coordinator, token=TOKEN, **config):
        worker = Worker(
            name=coordinator.worker,
            url=coordinator.url,
            token=token,
            broker_url=coordinator.broker_url,
            home=tmp_path / "home",
            config=WorkerConfig(**{"kinds": ["cpu"], **config}),
        )
        workers.append(worker)
        worker.start()
        return worker

    yield start
    for worker in workers:
        worker.stop()
