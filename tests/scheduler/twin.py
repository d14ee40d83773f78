"""A real coordinator beside the model: each action is done to both, and their answers are compared."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from math import inf

import pytest
from sqlalchemy import select

from benchfleet.coordinator.access import Caller, create_token, identify
from benchfleet.coordinator.attempts.steps import take_steps
from benchfleet.coordinator.devices import fleet, heartbeats, reservations
from benchfleet.coordinator.faults import Faults
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.results import reports
from benchfleet.coordinator.scheduler import Scheduler
from benchfleet.store import tables
from benchfleet.store.paging import PageRequest
from benchfleet_contract.attempts import Heartbeat, Outcome, Step
from benchfleet_contract.devices import DeviceChange, Reservation
from benchfleet_contract.errors import ConflictError, UnavailableError
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.tokens import TokenRequest
from tests.scheduler.model import LEASE_S, WEEK_S, Model, Sighting
from tests.scheduler.referee import judge_round

WORKERS, PEOPLE = ["a", "b"], ["ann", "bob", "cy"]
# A kind and a host. Each worker is named after its host.
HARDWARE = {
    **{"a-cpu": ("cpu", "a"), "a-gpu0": ("gpu", "a"), "a-gpu1": ("gpu", "a")},
    **{"b-cpu": ("cpu", "b"), "b-gpu0": ("gpu", "b")},
    **{f"p{number}": ("android", None) for number in range(4)},
}
BACKENDS = {"cpu": ("cpu", "xnnpack"), "gpu": ("cuda", "tensorrt"), "android": ("cpu", "xnnpack")}
ADMIN = Caller("owner", "admin", None)
FINAL = ["succeeded", "failed", "cancelled", "skipped"]

_JOBS = select(tables.sweeps.c.uid, *tables.jobs.c["number", "state", "attempts"]).select_from(
    tables.jobs.join(tables.sweeps)
)
_LIVE = (
    _JOBS.add_columns(*tables.attempts.c["id", "abandoned"], tables.devices.c.key)
    .join(tables.attempts, tables.attempts.c.job_id == tables.jobs.c.id)
    .join(tables.devices, tables.devices.c.id == tables.attempts.c.device_id)
    .where(tables.attempts.c.ended_at.is_(None))
    .order_by(tables.attempts.c.sent_at)
)
_ENDINGS = (
    _JOBS.add_columns(tables.job_events.c.phase)
    .join(tables.job_events, tables.job_events.c.job_id == tables.jobs.c.id)
    .where(tables.job_events.c.phase.in_(FINAL))
    .order_by(tables.job_events.c.id)
)


def refused_unless(allowed, error):
    return nullcontext() if allowed else pytest.raises(error)


def report(key, seen):
    kind, host = HARDWARE[key]
    return {
        "key": key,
        "suggested_name": key,
        "kind": kind,
        "state": "online" if seen.online else "offline",
        "offers": [{"runtime": "onnxruntime", "backend": backend} for backend in seen.backends],
        "claims": {host: "exclusive" if kind == "cpu" else "shared"} if host else {},
        "labels": {"rack": seen.rack},
        "temperature_c": seen.temperature_c,
    }


def healthy(worker):
    own = [key for key, (_, host) in HARDWARE.items() if (host or WORKERS[int(key[1]) % 2]) == worker]
    return {key: Sighting(True, BACKENDS[HARDWARE[key][0]]) for key in own}


class Twin:
    def __init__(self, bench, monkeypatch):
        super().__init__()
        self.bench, self.lab, self.monkeypatch = bench, bench.coordinator, monkeypatch
        # Emptying is many times quicker than a new database, whose statements must all be compiled again.
        with self.lab.database.write() as tx:
            for table in reversed(tables.metadata.sorted_tables):
                tx.execute(table.delete())
        secrets = {w: create_token(self.lab, TokenRequest(name=w, role="worker")).secret for w in WORKERS}
        self.callers = {worker: identify(self.lab, secret) for worker, secret in secrets.items()}
        self.model, self.sweeps, self.sees = Model(), {}, {worker: healthy(worker) for worker in WORKERS}
        self.steps_asleep, self.broker_takes, self.renames = 0, inf, 0
        self.start_coordinator()

    def start_coordinator(self):
        self.lab = replace(self.lab, fleet=FleetView(), faults=Faults())
        self.scheduler = Scheduler(self.lab, self._send)
        self.model.patient_until = self.model.now + LEASE_S

    def alter(self, device, change):
        name = device.name
        if change == "rename":
            self.renames += 1
            device.name = f"{'x' if name.startswith('p') else 'p'}{self.renames:03}x"
            wanted = DeviceChange(name=device.name)
        elif change in ("drain", "resume"):
            device.drained = change == "drain"
            wanted = DeviceChange(drained=device.drained)
        elif change == "no rack":
            device.users_rack, wanted = None, DeviceChange(remove_labels=["rack"])
        else:
            device.users_rack, wanted = change[-1], DeviceChange(set_labels={"rack": change[-1]})
        fleet.change_device(self.lab, Caller("root", "admin", None), name, wanted)

    def reserve(self, device, person, seconds):
        device.reserved_for, device.reserved_until = person, self.model.now + seconds
        if person is None:
            reservations.release(self.lab, ADMIN, device.name)
        else:
            until = None if seconds == inf else self.bench.time + timedelta(seconds=seconds)
            wanted = Reservation(reserved_for=person, reserved_until=until)
            reservations.reserve(self.lab, ADMIN, device.name, wanted)

    def beat(self, worker, *, leaving=False, lists_unstarted=False):
        own = [attempt for attempt in self.model.attempts if attempt.worker == worker]
        # A worker doesn't know that it has lost a lease until it is told.
        in_hand = [a for a in own if a.ending in (None, "lost") and (a.started or lists_unstarted)]
        devices = [report(key, seen) for key, seen in self.sees[worker].items()]
        heartbeat = Heartbeat(version="0", devices=devices, attempts=[a.id for a in in_hand], leaving=leaving)
        reply = heartbeats.beat(self.lab, self.callers[worker], worker, heartbeat)
        assert reply.stop == self.model.renew(in_hand)
        if leaving:
            self.model.leave(worker, in_hand)
        else:
            self.model.hear(worker, self.sees[worker], HARDWARE)

    def run(self, attempt, outcome):
        if not attempt.started:
            self.start(attempt, "first")
        self.finish(attempt, outcome)

    def start(self, attempt, claim):
        with refused_unless(allowed := self.model.start(attempt, claim), ConflictError):
            [given] = self._step(attempt, claim=claim)
        if allowed:
            expected = attempt.job.id, attempt.device.key, attempt.backend
            assert (given.job, given.device_key, given.case.backend) == expected

    def finish(self, attempt, outcome):
        backend = "nnapi" if outcome == "another backend" else attempt.backend
        measurement = {"backend": backend, "runtime_version": "1", "samples_ms": [1, 2, 3], "cooldown_s": 0}
        said = Outcome(
            status="succeeded" if " " in outcome else outcome,
            measurements=[] if outcome == "no measurement" else [measurement],
        )
        with refused_unless(self.model.finish(attempt, outcome), ConflictError):
            self._step(attempt, outcome=said)

    def _step(self, attempt, **step):
        return take_steps(self.lab, self.callers[attempt.worker], [Step(attempt=attempt.id, **step)])

    def wait(self, seconds):
        self.bench.wait(seconds)
        self.model.now += seconds

    def _send(self, worker, *attempt_ids):
        if self.recorded is None:
            self.recorded = self._live_attempts()
        if len({worker for worker, _ in self.sent}) >= self.broker_takes:
            self.broker_takes = inf
            raise UnavailableError("connection refused")
        self.sent += [(worker, each) for each in attempt_ids]

    def schedule(self):
        model, takes = self.model, self.broker_takes
        self.sent, self.recorded = [], None
        self.scheduler.upkeep()
        model.give_up_on_the_overdue()
        self.scheduler.dispatch()
        known, jobs = {a.id for a in model.attempts}, {job.id: job for job in model.jobs}
        new = [row for row in self.recorded or [] if row.id not in known]
        judge_round(model, [(row.id, jobs[f"{row.uid}.{row.number}"], model.devices[row.key]) for row in new])
        made = model.attempts[len(known) :]
        self.check_sent(made, takes)

    def check_sent(self, due, takes):
        """Each worker's attempts go in one message, and the broker takes that many messages."""
        reached = {worker for worker, _ in self.sent}
        assert len(reached) == min(len({attempt.worker for attempt in due}), takes)
        assert sorted(self.sent) == sorted((a.worker, a.id) for a in due if a.worker in reached)
        self.model.withdraw([attempt for attempt in due if attempt.worker not in reached])

    def _read(self, query):
        with self.lab.database.read() as tx:
            return tx.execute(query).all()

    def _live_attempts(self):
        return self._read(_LIVE)

    def compare(self):
        stored = {f"{row.uid}.{row.number}": (row.state, row.attempts) for row in self._read(_JOBS)}
        assert stored == {job.id: (job.state, job.tries) for job in self.model.jobs}
        live = self._live_attempts()
        assert [(row.id, row.key) for row in live] == [(a.id, a.device.key) for a in self.model.live]
        wanted = [(row.uid, row.number) for row in live if not row.abandoned]
        assert len({row.key for row in live}) == len(live)
        assert len(set(wanted)) == len(wanted)

    def heal_and_run_everything(self):
        self.broker_takes, self.sees = inf, {worker: healthy(worker) for worker in WORKERS}
        for worker in WORKERS * 2:
            self.beat(worker)
        for device in self.model.devices.values():
            if device.drained:
                self.alter(device, "resume")
            if device.reserved_for:
                self.reserve(device, None, inf)
        self.schedule()
        while self.model.live:
            for attempt in self.model.live:
                self.run(attempt, "succeeded")
            self.schedule()
        stranded = [job for job in self.model.jobs if job.state == "queued"]
        assert not any(job.fits(device) for job in stranded for device in self.model.devices.values())
        self.wait(WEEK_S)
        self.schedule()
        self.compare()

    def check_the_record(self):
        jobs, endings = self.model.jobs, {job.id: [] for job in self.model.jobs}
        assert all(job.state in FINAL for job in jobs)
        for row in self._read(_ENDINGS):
            endings[f"{row.uid}.{row.number}"].append(row.phase)
        assert endings == {job.id: job.endings for job in jobs}
        keys = {device.name: device.key for device in self.model.devices.values()}
        results = reports.list_results(self.lab, ResultQuery(), PageRequest(10_000)).items
        stored = sorted((result.job, keys[result.device], result.backend) for result in results)
        assert stored == sorted((job.id, *job.result) for job in jobs if job.state == "succeeded")
