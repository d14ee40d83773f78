from unittest.mock import Mock

import pytest

from benchfleet_contract.errors import UnavailableError
from benchfleet_worker.service import Worker
from tests.support.parts import free_port


def test_a_built_in_worker_outlasts_a_slow_start_but_not_a_dead_coordinator(tmp_path, monkeypatch):
    monkeypatch.setattr("benchfleet_worker.service.RETRY_S", 0)
    url = f"http://127.0.0.1:{free_port()}"
    worker = Worker(name="w", url=url, token="t", broker_url=None, home=tmp_path)
    with pytest.raises(UnavailableError, match="did not answer"):
        worker._register()

    beat = Mock(side_effect=[UnavailableError("timed out"), None])
    monkeypatch.setattr(worker, "_beat", beat)
    worker._register()
    assert beat.call_count == 2
