"""Accepting sweeps."""

import time
from contextlib import suppress
from itertools import chain, islice

from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.artifacts import require_uploaded
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.placement.selectors import reads_state
from benchfleet.coordinator.queue import changes
from benchfleet.coordinator.queue.assignment import assign_if_quiet, send_all
from benchfleet.coordinator.queue.drafts import Draft, Needs, PostedAlready
from benchfleet.store import devices, jobs, lanes, sweeps
from benchfleet_contract.errors import AccessError, InputError
from benchfleet_contract.sweeps import Job, Sweep, SweepRequest

_POLL_S = 0.2


def plan(
    coordinator: Coordinator, caller: Caller, request: SweepRequest, limit: int | None = None
) -> list[Job]:
    unstored = dict.fromkeys(["id", "sweep", "waiting_for", "phase", "created_at", "finished_at"])
    return [
        Job(
            **columns,
            **unstored,
            purpose="user",
            state="skipped" if placement.skip_reason else "queued",
            error=placement.skip_reason,
            backend=placement.backend,
            attempts=0,
            device=placement.device.name if placement.device else None,
        )
        for columns, placement in islice(draft(coordinator, caller, request, Needs(request)).jobs(), limit)
    ]


def draft(
    coordinator: Coordinator,
    caller: Caller,
    request: SweepRequest,
    needs: Needs,
    *,
    skip_unmatched: bool = False,
) -> Draft:
    """From a fresh reading of the fleet."""
    with coordinator.database.read() as tx:
        needs.check_budgets(tx)
        fleet = coordinator.fleet = FleetView.read(tx, coordinator.now())
    return Draft(coordinator, caller, request, needs, fleet, skip_unmatched=skip_unmatched)


def submit(coordinator: Coordinator, caller: Caller, request: SweepRequest) -> Sweep:
    if request.labels_from:
        raise InputError("The file in labels_from has not been read. Give its labels in each case.")
    needs = Needs(request)
    for artifact in needs.artifacts:
        require_uploaded(coordinator, caller, artifact)
    needs.check_external_data(coordinator)
    with suppress(PostedAlready):
        if sweep := _submit_at_once(coordinator, caller, request, needs):
            return sweep
    while not (sweep := _posted_earlier(coordinator, caller, request)):
        drafted = draft(coordinator, caller, request, needs)
        with suppress(PostedAlready), drafted.prepared():
            with coordinator.database.write() as tx:
                accepted = drafted.accept(tx)
            coordinator.work_changed.set()
            return drafted.summary(accepted)
    return sweep


def attend(coordinator: Coordinator, sweep_uid: str) -> None:
    """Have an embedded coordinator run this sweep."""
    with coordinator.database.write() as tx:
        share = sweeps.get(tx, sweep_uid).share
        lanes.change_shares(tx, [share], attended_until=coordinator.now() + coordinator.lease)
    coordinator.attended_shares |= {share}
    coordinator.work_changed.set()


def _submit_at_once(
    coordinator: Coordinator, caller: Caller, request: SweepRequest, needs: Needs
) -> Sweep | None:
    """A small sweep, by the last reading of the fleet. None if that won't do.

    A refusal or a skip tells what the devices are doing, so it is made from a fresh reading.
    """
    fleet = coordinator.fleet
    if coordinator.embedded or fleet.revision is None or len(request.cases) > jobs.PER_SLICE:
        return None
    if reads_state({selector for placed in request.cases for selector in placed.devices}):
        return None
    try:
        drafted = Draft(coordinator, caller, request, needs, fleet)
    except InputError:
        return None
    if drafted.is_large or any(each.skip_reason for each in chain(*drafted.placements)):
        return None
    expected = {each.target.device_id for each in chain(*drafted.placements) if each.target.patience_s}
    with coordinator.database.write() as tx:
        some_away = expected and expected & devices.away_ids(tx, coordinator.now())
        if some_away or not (accepted := drafted.accept_if_current(tx)):
            return None
        send = None if coordinator.faults.of("broker") else coordinator.send
        started = assign_if_quiet(coordinator, tx) if send else []
    if not (send and started) or send_all(coordinator, send, started):
        coordinator.work_changed.set()
    return drafted.summary(accepted)


def _posted_earlier(coordinator: Coordinator, caller: Caller, request: SweepRequest) -> Sweep | None:
    """If it is still preparing, this waits to see it accepted or dropped."""
    while request.request_id:
        with coordinator.database.read() as tx:
            if (earlier := sweeps.posted_as(tx, caller.name, request.request_id)) is None:
                break
            if sweeps.admission(tx, caller.token_id, caller.name, None).revoked_at:
                raise AccessError(REVOKED)
            if earlier.change != "preparing":
                return sweeps.summary(tx, earlier)
        with coordinator.database.write(durable=False) as tx:
            changes.resume(coordinator, tx, coordinator.now())
        time.sleep(_POLL_S)
    return None
