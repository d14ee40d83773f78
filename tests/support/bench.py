"""A coordinator on a real database, behind its real API, with the test as its clock and its workers."""

import hashlib
import uuid
from datetime import UTC, datetime, timedelta

from starlette.testclient import TestClient

from benchfleet.api.app import create_app
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.targets import BrokerScope
from benchfleet.coordinator.scheduler import Scheduler
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Database
from benchfleet_contract.http import API_PREFIX, raise_for_reply

OWNER_SECRET = "the-owner"
LEASE_S = 30
MODEL = b"not really a model"
MODEL_SHA256 = hashlib.sha256(MODEL).hexdigest()
ARTIFACT = {
    "source": "/models/m.onnx",
    "entry": "m.onnx",
    "files": [{"name": "m.onnx", "sha256": MODEL_SHA256, "size": len(MODEL)}],
}


def device(name, kind="android", backends=None, **more):
    backends = backends or (["cuda", "tensorrt"] if kind == "gpu" else ["cpu"])
    offers = [{"runtime": "onnxruntime", "backend": backend} for backend in backends]
    return {"key": f"{kind}:{name}", "suggested_name": name, "kind": kind, "offers": offers, **more}


def case(name="m", *, devices=(), any=False, priority=0, labels=None, **settings):
    placement = {"devices": list(devices), "any": any, "priority": priority, "labels": labels or {}}
    return {"case": {"name": name, "model": ARTIFACT, **settings}, **placement}


class Bench:
    def __init__(self, database_url, home):
        self.time = datetime(2026, 3, 1, 12, tzinfo=UTC)
        self.coordinator = Coordinator(
            database=Database(database_url, home),
            blobs=BlobStore(home / "blobs"),
            broker_scope=BrokerScope(None),
            lease=timedelta(seconds=LEASE_S),
            embedded=False,
            now=self._tick,
        )
        self.app = create_app(self.coordinator, Caller("owner", "admin", None), OWNER_SECRET, 2**20)
        self.http = TestClient(self.app)
        self.sent, self._secrets, self._devices = [], {}, {}
        self.scheduler = Scheduler(self.coordinator, lambda _worker, *attempts: self.sent.extend(attempts))

    def __enter__(self):
        self.http.__enter__()
        self.call("PUT", f"/artifacts/{MODEL_SHA256}", content=MODEL)
        return self

    def __exit__(self, *error):
        self.http.__exit__(*error)
        self.coordinator.database.close()

    def _tick(self):
        self.time += timedelta(microseconds=1)
        return self.time

    def call(self, method, path, secret=OWNER_SECRET, timeout=None, **arguments):
        headers = {"Authorization": f"Bearer {secret}"}
        response = self.http.request(method, API_PREFIX + path, headers=headers, **arguments)
        raise_for_reply(response)
        return response

    def get(self, path, **params):
        return self.call("GET", path, params=params).json()

    def secret(self, name, role):
        if name not in self._secrets:
            self._secrets[name] = self.call("POST", "/tokens", json={"name": name, "role": role}).json()[
                "secret"
            ]
        return self._secrets[name]

    def beat(self, *devices, worker="w", attempts=(), **more):
        """A heartbeat. With no devices given, the worker has those it had."""
        held = self._devices[worker] = list(devices) or self._devices.get(worker, [])
        body = {"version": "0", "devices": held, "attempts": list(attempts), **more}
        return self.call(
            "POST", f"/workers/{worker}/heartbeat", self.secret(worker, "worker"), json=body
        ).json()

    def submit(self, *cases, by="ann", **more):
        body = {"name": "sweep", "cases": cases, **more}
        return self.call("POST", "/sweeps", self.secret(by, "submit"), json=body).json()["id"]

    def jobs(self, sweep):
        return self.get("/jobs", sweep=sweep, limit=1000)

    def dispatch(self):
        """The attempts that the scheduler sends now."""
        self.sent = []
        self.scheduler.upkeep()
        self.scheduler.dispatch()
        return self.sent

    def steps(self, *steps, worker="w"):
        return self.call(
            "POST", "/attempts/steps", self.secret(worker, "worker"), json={"steps": steps}
        ).json()

    def step(self, attempt, step, worker="w", **body):
        """`start` returns the assignment."""
        said = {"start": {"claim": uuid.uuid4().hex} | body, "phases": body, "finish": {"outcome": body}}[
            step
        ]
        return next(iter(self.steps({"attempt": attempt, **said}, worker=worker)), None)

    def start_all(self):
        return [self.step(attempt, "start") for attempt in self.dispatch()]

    def succeed(self, assignment, samples_ms=(1.0, 2.0, 3.0), **more):
        backend = assignment["case"]["backend"]
        measurement = {"backend": backend, "runtime_version": "1", "samples_ms": samples_ms, "cooldown_s": 0}
        self.step(assignment["attempt"], "finish", status="succeeded", measurements=[measurement | more])

    def run_all(self, **measured):
        """Run every job that can run, and return their names in the order that they started."""
        names = []
        while started := self.start_all():
            for assignment in started:
                names.append(assignment["case"]["name"])
                self.succeed(assignment, **measured)
        return names

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
