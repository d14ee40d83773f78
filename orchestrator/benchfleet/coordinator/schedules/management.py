"""Adding, changing and showing schedules."""

from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.permissions import own_schedule
from benchfleet.coordinator.placement.planning import place
from benchfleet.coordinator.queue.drafts import Needs
from benchfleet.coordinator.schedules.fetching import check_sources, snapshot_paths
from benchfleet.coordinator.schedules.firing import fire_by_hand, require_sweep, revocation
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.store import devices, schedules
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.schedules import StoredSchedule
from benchfleet_contract.errors import ConflictError, InputError
from benchfleet_contract.schedules import Firing, Schedule, ScheduleChange, ScheduleRequest
from benchfleet_contract.sweeps import Sweep, SweepRequest


def add(coordinator: Coordinator, caller: Caller, request: ScheduleRequest) -> Schedule:
    name, now = checked_name(request.name or request.sweep.name), coordinator.now()
    timetable = Timetable.checked(request.cron, request.timezone, now)
    sweep = _sweep_columns(coordinator, caller, request.sweep, request.file)
    sweep |= _project_column(request.project, request.sweep)
    with coordinator.database.write() as tx:
        if schedules.find(tx, name):
            raise InputError(
                f"A schedule named {name!r} exists. "
                "Change it with `benchfleet schedule update`, or give this one another --name."
            )
        timing = {"cron": timetable.cron, "timezone": timetable.timezone}
        schedules.add(tx, name=name, created_at=now, next_due_at=timetable.next_after(now), **timing, **sweep)
        return _describe(tx, schedules.get(tx, name))


def change(coordinator: Coordinator, caller: Caller, name: str, wanted: ScheduleChange) -> Schedule:
    columns = _sweep_columns(coordinator, caller, wanted.sweep, wanted.file) if wanted.sweep else {}
    columns |= _project_column(wanted.project, wanted.sweep)
    with coordinator.database.write() as tx:
        schedule, now = own_schedule(tx, caller, name), coordinator.now()
        if wanted.paused is False and not wanted.sweep and (reason := revocation(schedule)):
            raise ConflictError(reason)
        if wanted.paused is False and not wanted.sweep:
            require_sweep(schedule, schedules.request(tx, schedule.id)[0])
        timetable = Timetable.checked(
            schedule.cron if wanted.cron is None else wanted.cron,
            schedule.timezone if wanted.timezone is None else wanted.timezone,
            now,
        )
        paused = schedule.paused if wanted.paused is None else wanted.paused
        columns |= {"cron": timetable.cron, "timezone": timetable.timezone, "paused": paused}
        next_due_at = None if paused else _next_due_at(tx, schedule, timetable, now)
        schedules.change(tx, schedule.id, next_due_at=next_due_at, **columns)
        return _describe(tx, schedules.get(tx, name))


def run(coordinator: Coordinator, caller: Caller, name: str) -> Sweep:
    with coordinator.database.read() as tx:
        schedule = own_schedule(tx, caller, name)
    return fire_by_hand(coordinator, schedule)


def remove(coordinator: Coordinator, caller: Caller, name: str) -> None:
    with coordinator.database.write() as tx:
        schedule = own_schedule(tx, caller, name)
        schedules.change(tx, schedule.id, removed_at=coordinator.now(), next_due_at=None)


def listing(coordinator: Coordinator) -> list[Schedule]:
    with coordinator.database.read() as tx:
        return [_describe(tx, schedule) for schedule in schedules.everything(tx)]


def one(coordinator: Coordinator, name: str) -> Schedule:
    with coordinator.database.read() as tx:
        return _describe(tx, schedules.get(tx, name))


def firings(coordinator: Coordinator, name: str, page: PageRequest) -> Page[Firing]:
    with coordinator.database.read() as tx:
        return schedules.firings_of(tx, schedules.get(tx, name).id, page)


def checked_name(given: str) -> str:
    name = given.strip()
    if "/" in name or not name.strip(". ") or not name.isprintable():
        raise InputError(f"{name!r} can't name a schedule. Give --name something without a slash.")
    return name


def _sweep_columns(
    coordinator: Coordinator, caller: Caller, request: SweepRequest, file: str | None
) -> dict[str, object]:
    """Whoever gives the sweep becomes the submitter, so nobody's sweep runs with another's rights."""
    weighted = check_sources(coordinator, caller, request)
    with coordinator.database.read() as tx:
        Needs(request).check_budgets(tx)
        fleet = devices.everything(tx, coordinator.now())
    if any(coordinator.broker_scope.includes(device.worker, device.worker_built_in) for device in fleet):
        place(request, fleet, coordinator.broker_scope, from_owner=caller.is_owner, wait_for_absent=True)
    giver = {"file": file, "submitter": caller.name, "token_id": caller.token_id}
    return stored_sweep(request, weighted) | giver


def stored_sweep(request: SweepRequest, weighted: Sequence[str]) -> dict[str, object]:
    return {
        "request": request.model_dump(mode="json", exclude_defaults=True, exclude={"project"}),
        "snapshot_paths": snapshot_paths(request),
        "weighted_paths": weighted,
    }


def _project_column(project: str | None, sweep: SweepRequest | None) -> dict[str, object]:
    project = project or (sweep.project if sweep else None)
    if project is None:
        return {}
    if not project.strip():
        raise InputError("A project's name can't be blank.")
    return {"project": project.strip()}


def _next_due_at(
    tx: Transaction, schedule: StoredSchedule, timetable: Timetable, now: datetime
) -> datetime | None:
    owed: datetime | None = schedule.next_due_at
    if owed and timetable == Timetable(schedule.cron, schedule.timezone):
        return owed
    return schedules.first_unsettled(tx, schedule.id, now, timetable.times_after(now))


def _describe(tx: Transaction, schedule: StoredSchedule) -> Schedule:
    recent = schedules.firings_of(tx, schedule.id, PageRequest(2)).items
    last = recent[0] if recent else None
    return Schedule(
        name=schedule.name,
        cron=schedule.cron,
        timezone=schedule.timezone,
        next_run=None if schedule.revoked_at else schedule.next_due_at,
        state="revoked" if schedule.revoked_at else "paused" if schedule.paused else "active",
        submitter=schedule.submitter,
        file=schedule.file,
        last_run=(last.due_at or last.at) if last else None,
        last_outcome=last.outcome if last else None,
        last_sweep=last.sweep if last else None,
        problem=revocation(schedule) or _problem(recent),
        last_counts=last.counts if last else None,
        project=schedule.project or schedule.name,
        from_owner=schedule.token_id is None,
        snapshot=bool(schedule.snapshot_paths),
        snapshot_paths=schedule.snapshot_paths,
    )


def _problem(recent: Sequence[Firing]) -> str | None:
    if recent and recent[0].reason:
        return recent[0].reason
    problems = [_lost_jobs(recent[0]), _missed_budgets(recent[0])] if recent else []
    # A missed night is never the last: the one that was made up comes after it.
    if len(recent) > 1 and recent[1].outcome == "missed":
        problems.append(f"Missed {recent[1].due_at:%Y-%m-%d %H:%M} UTC. {recent[1].reason}")
    return " ".join(filter(None, problems)) or None


def _lost_jobs(firing: Firing) -> str | None:
    counts = firing.counts or {}
    # Beside jobs that run, a skipped one is routine, such as a GPU's backend on a phone.
    states = ["skipped"] if firing.status == "skipped" else ["failed", "cancelled"]
    total = sum(counts.values())
    lost = [f"{count} of {total} {state}" for state, count in counts.items() if count and state in states]
    if not lost:
        return None
    return f"Jobs of its last sweep: {', '.join(lost)}. `benchfleet jobs --sweep {firing.sweep}` says why."


def _missed_budgets(firing: Firing) -> str | None:
    if not firing.budget_tally:
        return None
    return f"Results of its last sweep: {firing.budget_tally}. `benchfleet wait {firing.sweep}` says which."
