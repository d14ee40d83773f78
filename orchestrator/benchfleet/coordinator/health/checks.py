"""Queueing checks, by the clock or on request, and listing them."""

import hashlib
from datetime import datetime, timedelta
from functools import cache

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.coordinator.placement.planning import Placement
from benchfleet.coordinator.placement.selectors import device_named
from benchfleet.coordinator.placement.targets import Target, disconnection, retirement
from benchfleet.coordinator.queue.queueing import case_columns, enqueue
from benchfleet.store import devices, health, jobs, lanes
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.health import Check
from benchfleet.store.identifiers import job_id
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.transitions import transition
from benchfleet_contract.artifacts import Artifact, ArtifactFile
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import HealthCheck
from benchfleet_contract.errors import ConflictError
from benchfleet_contract.runtimes import default_backend
from benchfleet_contract.sweeps import PlacedCase

NAME = "benchfleet health check"

# A change here makes every device's baseline wrong.
_CONVOLUTION = {"height": "56", "width": "56", "channels": "32", "out_channels": "64", "kernel": "3"}
ROUND_INTERVAL_S = 1
FIRST_CHECK_AFTER = timedelta(hours=1)
_ABOVE_EVERY_USER = 1_000_001
# The rest follow in the next rounds, so that a large fleet doesn't hold up the writer.
_MOST_AT_ONCE = 20


def queue_due_checks(coordinator: Coordinator) -> None:
    """A round with nothing to do is three reads, whatever the fleet's size."""
    interval, worker = coordinator.check_interval, coordinator.broker_scope.built_in_worker
    assert interval
    with coordinator.database.read() as tx:
        now = coordinator.now()
        owed = health.due(tx, now, worker, 1)
        if not (owed or health.orphaned(tx) or health.unscheduled(tx, now + interval)):
            return
    case = reference_case(coordinator.blobs) if owed else None
    with coordinator.database.write() as tx:
        now = coordinator.now()
        for check in health.orphaned(tx):
            standing.leave_open(coordinator, tx, check, check.error or f"its job was {check.state}", now)
        health.schedule(tx, health.unscheduled(tx, now + interval), now + min(interval, FIRST_CHECK_AFTER))
        if case:
            for device in devices.with_ids(tx, health.due(tx, now, worker, _MOST_AT_ONCE), now):
                _queue(tx, device, case, _cause(device), now)
    coordinator.work_changed.set()


def call_off_checks(coordinator: Coordinator) -> None:
    """For a server with checks turned off, where nothing else would free a device that waits for one."""
    with coordinator.database.write() as tx:
        now, why = coordinator.now(), "health checks were turned off"
        for check in health.pending(tx):
            transition(tx, ["queued"], "cancelled", jobs.with_ids([check.job_id]), now, why)
            standing.leave_open(coordinator, tx, check, why, now)
        health.release_all_but_quarantined(tx)


def check_now(coordinator: Coordinator, name: str) -> HealthCheck:
    """The new check, or the one that was pending already."""
    with coordinator.database.read() as tx:
        device = device_named(tx, name, coordinator.now())
    if refusal := _why_no_check(coordinator, device):
        raise ConflictError(refusal)
    case = reference_case(coordinator.blobs)
    with coordinator.database.write() as tx:
        if health.pending_on(tx, device.id) is None:
            _queue(tx, device, case, "request", coordinator.now())
        check = health.pending_on(tx, device.id)
    coordinator.work_changed.set()
    assert check
    return _public(check)


def list_checks(coordinator: Coordinator, name: str | None, page: PageRequest) -> Page[HealthCheck]:
    with coordinator.database.read() as tx:
        device_id = None if name is None else device_named(tx, name, coordinator.now()).id
        found = health.listing(tx, device_id, page)
    return Page([_public(check) for check in found.items], found.next_cursor)


def _why_no_check(coordinator: Coordinator, device: StoredDevice) -> str | None:
    if coordinator.check_interval is None:
        why = (
            "Only `benchfleet serve` runs health checks."
            if coordinator.embedded
            else "Health checks are off, since the coordinator's BENCHFLEET_HEALTH_INTERVAL_HOURS is 0."
        )
        way_out = f" `benchfleet devices resume {device.name}` lifts the quarantine without one."
        return why + (way_out if device.quarantine else "")
    if away := retirement(device) or disconnection(device):
        return f"It can't be checked now: {away}"
    if not coordinator.broker_scope.includes(device.worker, device.worker_built_in):
        return f"{device.name} is held by no worker of this lab."
    if device.drained:
        return (
            f"{device.name} is drained, so it runs nothing. Resume it first; reserve it to keep others off."
        )
    return None


def _cause(device: StoredDevice) -> str:
    if not device.held:
        return "scheduled"
    return "quarantine" if device.quarantine else "failed check" if device.failed_checks else "fault"


def _queue(tx: Transaction, device: StoredDevice, case: Case, cause: str, now: datetime) -> None:
    backend = default_backend(case.runtime, device.kind)
    target = Target(
        runtime=case.runtime, backend=backend, runs_code=False, from_owner=False, device_id=device.id
    )
    # Whatever it offers: a device without this runtime gets the part of the check that needs none.
    placed = (
        case_columns(PlacedCase(case=case)) | {"priority": _ABOVE_EVERY_USER},
        Placement(target, device, backend),
    )
    # As the owner's, so that only an admin may cancel it.
    origin = {"name": f"check {device.name}", "submitter": "benchfleet", "from_owner": True}
    sweep = enqueue(tx, "health", [placed], [device], now, share=lanes.HEALTH_SHARE, **origin)
    job = jobs.get(tx, job_id(sweep.uid, 1))
    health.add(tx, device_id=device.id, job_id=job.id, cause=cause, queued_at=now)


def _public(check: Check) -> HealthCheck:
    return HealthCheck(job=job_id(check.sweep, check.number), **check._asdict())


def reference_case(blobs: BlobStore) -> Case:
    """Its model is stored whenever it is missing, since unused files are collected."""
    case, model = _built()
    sha256 = case.model.digest
    if blobs.size(sha256) is None or not blobs.is_intact(sha256):
        with blobs.receive(sha256) as feed:
            feed(model)
    return case


@cache
def _built() -> tuple[Case, bytes]:
    from benchfleet.operators.models import build_model
    from benchfleet.operators.parameters import Instance

    instance = Instance.of("conv", _CONVOLUTION)
    model = build_model(instance)
    file = ArtifactFile(name="conv.onnx", sha256=hashlib.sha256(model).hexdigest(), size=len(model))
    case = Case(
        name=NAME,
        model=Artifact(source=instance.source, entry=file.name, files=(file,)),
        threads=1,
        min_time=0.5,
        cooldown=0,
        max_wait=0,
        timeout=120,
    )
    return case, model
