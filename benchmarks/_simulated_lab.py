"""A real `serve` on PostgreSQL and Redis, with workers that hold simulated phones."""

import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchfleet.sweeps.request import build_request
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually
from tests.support.servers import Postgres, Redis, running


class DurablePostgres(Postgres):
    fsync = "on"


class SimulatedLab:
    """`starts` yields the time at which each task starts, by the monotonic clock that processes share."""

    def __init__(self, workers, devices_each):
        self._size = workers, devices_each
        self.starts = queue.SimpleQueue()

    def __enter__(self):
        workers, devices_each = self._size
        with ExitStack() as parts:
            self.folder = Path(parts.enter_context(TemporaryDirectory()))
            self._postgres, self._redis = (
                parts.enter_context(running(it)) for it in (DurablePostgres, Redis)
            )
            self.database_url, self.broker_url = self._postgres.new_database(), self._redis.url
            settings = {
                "BENCHFLEET_DATABASE_URL": self.database_url,
                "BENCHFLEET_BROKER_URL": self.broker_url,
            }
            self.lab = parts.enter_context(Lab(self.folder, **settings))
            self.client = self.lab.client
            self.workers = [
                parts.enter_context(self._worker(f"rack{n}", devices_each)) for n in range(workers)
            ]
            logs = [self.folder / f"rack{n}.log" for n in range(workers)]
            eventually(lambda: all("is ready" in log.read_text() for log in logs), 180, what="the workers")
            assert len(self.client.devices()) == workers * devices_each
            self._model = models.tiny(self.folder / "tiny.onnx")
            self._request = self.client.upload(build_request(str(self._model), {}))
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_):
        self._parts.close()

    def cpu_s(self):
        """What each part has used so far. The client is this process."""

        def used(*processes):
            whole = [psutil.Process(each.pid) for each in processes]
            whole += [child for each in whole for child in each.children()]
            total = 0
            for each in whole:
                with suppress(psutil.NoSuchProcess):  # Its parent then counts it.
                    total += sum(each.cpu_times()[:4])
            return total

        return {
            "coordinator": used(self.lab.coordinator),
            "PostgreSQL": used(self._postgres.process),
            "Redis": used(self._redis.process),
            "workers": used(*self.workers),
            "client": time.process_time(),
        }

    def sweep(self, cases, devices, *, any=False):
        """A request whose model is uploaded. Each case is a series of its own on each device."""
        [placed] = self._request.cases
        each = [placed.case.model_copy(update={"name": f"case-{number}"}) for number in range(cases)]
        placed = [
            placed.model_copy(update={"case": case, "devices": (devices,), "any": any}) for case in each
        ]
        return self._request.model_copy(update={"cases": tuple(placed)})

    def _worker(self, name, devices):
        settings = {
            "BENCHFLEET_HOME": str(self.folder / name),
            "BENCHFLEET_URL": self.lab.url,
            "BENCHFLEET_TOKEN": self.client.create_token(name, "worker").secret,
            "BENCHFLEET_BROKER_URL": self.broker_url,
        }
        arguments = ["benchmarks._simulated_worker", name, str(devices)]
        return reporting_starts(arguments, settings, self.folder / f"{name}.log", self.starts)


@contextmanager
def reporting_starts(arguments, settings, log, starts):
    """Run a module, and put the time of each `started` line that it prints on a queue."""

    def read():
        for line in process.stdout:
            if line.startswith("started"):
                starts.put(float(line.split()[1]))

    with log.open("w") as errors:
        command = [sys.executable, "-m", *arguments]
        process = subprocess.Popen(
            command, env=os.environ | settings, stdout=subprocess.PIPE, stderr=errors, text=True
        )
    threading.Thread(target=read, daemon=True).start()
    try:
        yield process
    finally:
        process.kill()
        process.wait()
