"""A user who submits small sweeps, and tries again until each is acknowledged."""

import threading

import numpy as np
import yaml

from benchfleet.sources.reader import SourceReader
from benchfleet_contract.errors import UnavailableError
from tests.chaos import rack
from tests.chaos.lab import SELECTORS
from tests.chaos.witness import MODEL_MARK
from tests.support import models
from tests.support.parts import eventually

AIMED_JOBS = 3
SCHEDULE = "every-minute"
_ELSEWHERE = ["kind=cpu", "model=Pixel", "kind=cpu", "model=Pixel", "kind=ssh"]


def patiently(call):
    def tried():
        try:
            return [call()]
        except UnavailableError:
            return None

    return eventually(tried, 120, "a coordinator to answer")[0]


class Workload:
    def __init__(self, lab):
        self._lab, self._folder = lab, lab.folder / "sweeps"
        self._reader, self._reading = SourceReader(lab.folder / "user"), threading.Lock()
        self.asked = {}
        """The number of jobs in each sweep, by its name."""

    def prepare(self, name, selectors, cooldown_s=0):
        """A job for each selector, on a model that no device has yet. The aimed jobs jump the queue."""
        with self._reading:
            self.asked[name] = len(selectors)
            _save_model(self.model_of(name), len(self.asked))
            aimed = {"cooldown": cooldown_s, "priority": len(self.asked)}
            cases = [
                {"name": f"{name}-{n}", "devices": [where], **(aimed if n < AIMED_JOBS else {})}
                for n, where in enumerate(selectors)
            ]
            shared = {"model": f"{name}.onnx", "any": True, "iterations": 5, "warmup": 1, "threads": 1}
            path = self._folder / f"{name}.yaml"
            path.write_text(yaml.safe_dump({"name": name, **shared, "benchmarks": cases}))
            request = patiently(lambda: self._lab.client.upload(path, reader=self._reader))
        return request.model_copy(update={"request_id": name})

    def submit(self, request):
        return patiently(lambda: self._lab.user.submit(request, reader=self._reader))

    def add(self, name, selectors, cooldown_s=0):
        return self.submit(self.prepare(name, selectors, cooldown_s))

    def schedule(self):
        _save_model(model := self.model_of(SCHEDULE), 0)
        sweep = {
            "name": SCHEDULE,
            "model": str(model),
            "devices": [SELECTORS[rack.NAME]],
            "any": True,
            "iterations": 5,
        }
        self._lab.client.add_schedule(sweep, "* * * * *", name=SCHEDULE, snapshot=True)

    def model_of(self, name):
        return self._folder / f"{name}.onnx"

    def upload_again(self, name):
        with self._reading:
            patiently(lambda: self._lab.client.upload(self._folder / f"{name}.yaml", reader=self._reader))

    def unfinished(self):
        client = self._lab.client
        return patiently(lambda: len(client.jobs(state="queued")) + len(client.jobs(state="running")))


def spread(jobs, machine, first):
    """Selectors that send the first few jobs to `machine`, one to any of a kind, and the rest to the rack."""
    elsewhere = [_ELSEWHERE[first % len(_ELSEWHERE)], *[SELECTORS[rack.NAME]] * jobs]
    return ([SELECTORS[machine]] * AIMED_JOBS + elsewhere)[:jobs]


def _save_model(path, number):
    ends = [models.tensor("x", models.FLOAT, (1, 4))], [models.tensor("y", models.FLOAT, (1, 4))]
    add = models.node("Add", ["x", MODEL_MARK], ["y"])
    models.save(path, [add], *ends, {MODEL_MARK: np.float32(number)})
