"""Accepting, cancelling and retrying sweeps."""

from contextlib import suppress
from typing import Any

from benchfleet.coordinator import revoked_code
from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.artifacts import require_uploaded
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.placement.planning import Placement, place
from benchfleet.coordinator.placement.selectors import reads_state
from benchfleet.coordinator.placement.targets import Target
from benchfleet.coordinator.queue.queueing import case_columns, enqueue, reopen
from benchfleet.store import devices, jobs, lanes, metrics, retention, sweeps, tokens
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.errors import AccessError, InputError
from benchfleet_contract.sweeps import Job, PlacedCase, Sweep, SweepRequest

EMBEDDED_SHARE_PREFIX = "\tembedded "
"""No token's name holds a tab, so no submitter's share can start like this."""

_CaseColumns = dict[int, dict[str, Any]]
"""By the `id()` of each of a request's cases."""


def plan(coordinator: Coordinator, caller: Caller, request: SweepRequest) -> list[Job]:
    fleet = FleetView()
    with coordinator.database.read() as tx:
        metrics.check_budgets(tx, (placed.case for placed in request.cases))
        fleet.read(tx, coordinator.now())
    unstored = dict.fromkeys(["id", "sweep", "waiting_for", "phase", "created_at", "finished_at"])
    cases = _case_columns(request)
    return [
        Job(
            **cases[id(placed)],
            **unstored,
            purpose="user",
            state="skipped" if placement.skip_reason else "queued",
            error=placement.skip_reason,
            backend=placement.backend,
            attempts=0,
            device=placement.device.name if placement.device else None,
        )
        for placed, placement in _place(coordinator, caller, request, fleet, skip_unmatched=False)
    ]


def submit(coordinator: Coordinator, caller: Caller, request: SweepRequest) -> Sweep:
    if request.labels_from:
        raise InputError("The file in labels_from has not been read. Give its labels in each case.")
    for artifact in {artifact for placed in request.cases for artifact in placed.case.all_artifacts}:
        require_uploaded(coordinator, caller, artifact)
    cases = _case_columns(request)  # Seconds for a huge sweep, so not under the writer's lock.
    with coordinator.database.write() as tx:
        # Reading a sweep takes a while, and a revocation meanwhile would not have seen its jobs.
        if caller.token_id is not None and tokens.is_revoked(tx, caller.token_id):
            raise AccessError(REVOKED)
        earlier = sweeps.posted_as(tx, caller.name, request.request_id) if request.request_id else None
        summary = sweeps.summary(tx, earlier or store_sweep(coordinator, tx, caller, request, cases=cases))
    coordinator.work_changed.set()
    return summary


def store_sweep(
    coordinator: Coordinator,
    tx: Transaction,
    caller: Caller,
    request: SweepRequest,
    *,
    cases: _CaseColumns | None = None,
    skip_unmatched: bool = False,
) -> SweepRow:
    metrics.check_budgets(tx, (placed.case for placed in request.cases))
    placed_jobs = _place_now(coordinator, tx, caller, request, skip_unmatched=skip_unmatched)
    sides = [side for placed in request.cases for side in (placed.case, placed.case.against) if side]
    metrics.declare(tx, (each for side in sides for each in side.declared_metrics.items()))
    for name in {side.pairing.metric for side in sides}:
        metrics.get(tx, name)
    # Each embedded run is a party of its own, so two runs by one person take turns job by job.
    share = f"{EMBEDDED_SHARE_PREFIX}{random_id(12)}\t{caller.name}" if coordinator.embedded else caller.name
    cases = cases or _case_columns(request)
    sweep = enqueue(
        tx,
        "user",
        [(cases[id(placed)], placement) for placed, placement in placed_jobs],
        coordinator.fleet.devices,
        coordinator.now(),
        share=share,
        name=request.name,
        project=request.project,
        submitter=caller.name,
        from_owner=caller.is_owner,
        request_id=request.request_id,
    )
    artifacts = {artifact for placed in request.cases for artifact in placed.case.all_artifacts}
    for sha256 in {file.sha256 for artifact in artifacts for file in artifact.files}:
        coordinator.blobs.release(sha256)
    return sweep


def cancel(coordinator: Coordinator, caller: Caller, sweep_uid: str) -> Sweep:
    with coordinator.database.write() as tx:
        sweep = _own_sweep(tx, caller, sweep_uid)
        jobs.cancel(tx, lanes.jobs_of_sweep(sweep.id), coordinator.now())
        summary = sweeps.summary(tx, sweep)
    coordinator.work_changed.set()
    return summary


def retry(coordinator: Coordinator, caller: Caller, sweep_uid: str) -> Sweep:
    with coordinator.database.write() as tx:
        sweep = _own_sweep(tx, caller, sweep_uid)
        revoked_code.require_retriable(tx, sweep)
        retention.require_files_to_retry(tx, coordinator.blobs, sweep.id)
        jobs.requeue(tx, ["failed", "cancelled"], lanes.jobs_of_sweep(sweep.id), coordinator.now(), "retried")
        targets = {lane.id: Target(**lane.target) for lane in lanes.of_queued_jobs(tx, sweep.id)}
        reopen(tx, targets, devices.everything(tx, coordinator.now()))
        summary = sweeps.summary(tx, sweep)
    coordinator.work_changed.set()
    return summary


def attend(coordinator: Coordinator, sweep_uid: str) -> None:
    """Have an embedded coordinator run this sweep."""
    with coordinator.database.write() as tx:
        share = sweeps.get(tx, sweep_uid).share
        lanes.change_shares(tx, [share], attended_until=coordinator.now() + coordinator.lease)
    coordinator.attended_shares |= {share}
    coordinator.work_changed.set()


def _place(
    coordinator: Coordinator, caller: Caller, request: SweepRequest, fleet: FleetView, *, skip_unmatched: bool
) -> list[tuple[PlacedCase, Placement]]:
    now = coordinator.now()
    return place(
        request,
        fleet.devices,
        coordinator.broker_scope,
        from_owner=caller.is_owner,
        wait_for_absent=not coordinator.embedded,
        skip_unmatched=skip_unmatched,
        now=now if now >= (coordinator.workers_heard_by or now) else None,
        known=None if skip_unmatched else fleet.placements,
    )


def _place_now(
    coordinator: Coordinator, tx: Transaction, caller: Caller, request: SweepRequest, *, skip_unmatched: bool
) -> list[tuple[PlacedCase, Placement]]:
    """A refusal or a skip tells what the devices are doing, so it is made from a fresh reading."""
    fleet = coordinator.fleet
    selectors = {selector for placed in request.cases for selector in placed.devices}
    if not coordinator.embedded and not reads_state(selectors) and fleet.is_current(tx):
        with suppress(InputError):
            placed = _place(coordinator, caller, request, fleet, skip_unmatched=skip_unmatched)
            expected = {placement.target.device_id for _, placement in placed if placement.target.patience_s}
            some_away = expected and expected & devices.away_ids(tx, coordinator.now())
            if not (some_away or any(placement.skip_reason for _, placement in placed)):
                return placed
    fleet.read(tx, coordinator.now())
    return _place(coordinator, caller, request, fleet, skip_unmatched=skip_unmatched)


def _case_columns(request: SweepRequest) -> _CaseColumns:
    return {id(placed): case_columns(placed) for placed in request.cases}


def _own_sweep(tx: Transaction, caller: Caller, sweep_uid: str) -> SweepRow:
    sweep = sweeps.get(tx, sweep_uid)
    if caller.role != "admin" and (sweep.submitter != caller.name or sweep.from_owner):
        raise AccessError(f"Sweep {sweep_uid} is {sweep.submitter}'s. Only they or an admin may change it.")
    return sweep
