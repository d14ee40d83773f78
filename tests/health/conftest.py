from datetime import timedelta

import pytest

from benchfleet.coordinator.health.checks import queue_due_checks
from tests.support.bench import Bench, device
from tests.support.bench_client import client_of


class CheckedBench(Bench):
    """A bench with one phone, `pixel`, whose server runs checks."""

    def __enter__(self):
        super().__enter__()
        self.coordinator.check_interval = timedelta(days=1)
        self.client = client_of(self)
        self.beat(device("pixel"))
        queue_due_checks(self.coordinator)
        return self

    def after(self, seconds=0):
        """What starts once that long has passed."""
        self.wait(seconds)
        self.beat()
        queue_due_checks(self.coordinator)
        return self.start_all()

    def check_after(self, seconds=0):
        (started,) = self.after(seconds)
        assert started["check"]
        return started

    def fault(self, assignment, error="the link was lost", **more):
        self.step(assignment["attempt"], "finish", status="lab_fault", error=error, **more)

    def quarantine(self):
        for wait_s in (86_400, 5, 5):
            self.fault(self.check_after(wait_s), "storage is read-only")

    def pixel(self):
        return self.client.devices("pixel")[0]

    def history(self):
        return [(check.cause, check.verdict) for check in reversed(self.client.health_checks())]


@pytest.fixture
def lab(tmp_path):
    with CheckedBench(None, tmp_path) as opened:
        yield opened


@pytest.fixture
def either_engine(database_url, tmp_path):
    with CheckedBench(database_url, tmp_path) as opened:
        yield opened
