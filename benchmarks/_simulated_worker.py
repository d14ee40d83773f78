"""`benchfleet worker` with made-up phones, on which a job takes no time. All but the devices is real.

Usage: python -m benchmarks._simulated_worker NAME DEVICES. It prints when each task starts.
"""

import os
import random
import sys
import time
from unittest.mock import patch

from benchfleet.__main__ import main
from benchfleet_contract.attempts import Outcome
from benchfleet_contract.devices import DeviceReport, Offer
from benchfleet_contract.results import Measurement
from benchfleet_worker.attempts.attempt import Attempt
from benchfleet_worker.service import Worker

OFFERS = [Offer(runtime="onnxruntime", backend=name) for name in ("cpu", "xnnpack", "nnapi", "webgpu")]
OFFERS += [Offer(runtime="ncnn", backend="cpu"), Offer(runtime="command", backend=None)]


def phone_report(name):
    facts = {"serial": name, "os": "Android 15", "arch": "aarch64", "soc": "simulated"}
    return DeviceReport(
        key=f"android:{name}",
        suggested_name=name,
        kind="android",
        model="Simulated",
        offers=OFFERS,
        facts=facts,
        battery_pct=80,
    )


class Phone:
    default_cooldown_s = 0.0
    reads_quietly = True

    def __init__(self, name):
        self._report = phone_report(name)

    def report(self):
        return self._report

    def read_sensor(self):
        self._report = self._report.model_copy(update={"temperature_c": round(random.gauss(32, 1), 1)})


class Rack:
    def __init__(self, name, size):
        self._phones = [Phone(f"{name}-{number}") for number in range(size)]

    def scan(self):
        for phone in self._phones:
            phone.read_sensor()
        return self._phones


def measure(attempt, assignment, _held):
    for phase in ("pushing", "loading", "cooling", "measuring"):
        attempt._announce(phase)
    samples_ms = [random.gauss(10, 0.1) for _ in range(100)]
    backend = assignment.case.backend
    measured = Measurement(backend=backend, runtime_version="simulated", samples_ms=samples_ms, cooldown_s=0)
    return Outcome(status="succeeded", measurements=[measured])


def noting_start(handle):
    def noted(*arguments):
        os.write(1, f"started {time.monotonic()}\n".encode())
        handle(*arguments)

    return noted


def run_worker(name, size, measure):
    sys.argv[1:] = ["worker", "--name", name]
    with (
        patch("benchfleet_worker.service.device_sources", return_value={"android": lambda: Rack(name, size)}),
        patch("benchfleet_worker.service.warm_up"),
        patch.object(Attempt, "_measure", measure),
        patch.object(Worker, "_handle", noting_start(Worker._handle)),
    ):
        main()


if __name__ == "__main__":
    run_worker(sys.argv[1], int(sys.argv[2]), measure)
