"""Schedules in an export. They arrive paused, since the lab that they came from may still be firing them."""

import re
from dataclasses import replace

from pydantic import JsonValue, ValidationError

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.permissions import allows, own_schedule
from benchfleet.coordinator.schedules.fetching import check_sources
from benchfleet.coordinator.schedules.firing import submitter_of
from benchfleet.coordinator.schedules.management import checked_name, stored_sweep
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.store import schedules, tokens
from benchfleet_contract.errors import InputError
from benchfleet_contract.redaction import is_secret_name, redact, redact_label
from benchfleet_contract.sweeps import SweepRequest
from benchfleet_contract.transfer import CarriedSchedule

_OPTION = re.compile(r"(?:^|\s)(?:--?([\w-]+)|([\w-]+)[=:])")


def carried(coordinator: Coordinator, caller: Caller) -> list[CarriedSchedule]:
    """Those that the caller may change, since only they may see a schedule's sweep."""
    with coordinator.database.read() as tx:
        valid = [each for each in schedules.everything(tx) if not each.revoked_at]
    own = [each for each in valid if allows(coordinator, caller, own_schedule, each.name)]
    with coordinator.database.read() as tx:
        found = [(schedule, schedules.request(tx, schedule.id)[0]) for schedule in own]
    return [
        CarriedSchedule.model_validate(
            schedule._asdict()
            | {"role": "owner" if schedule.token_id is None else submitter_of(schedule).role}
            | {"sweep": None if _holds_a_secret(sweep) else sweep or None}
        )
        for schedule, sweep in found
    ]


def restore(coordinator: Coordinator, caller: Caller, schedule: CarriedSchedule) -> str | None:
    """Returns what its importer should know. A schedule that the lab has is left as it is."""
    with coordinator.database.read() as tx:
        if schedules.find(tx, schedule.name.strip()):
            return None
        token = None if schedule.role == "owner" else tokens.valid_submitter(tx, schedule.submitter)
    try:
        if caller.role != "admin" and (token is None or token.id != caller.token_id):
            raise InputError(f"It is {schedule.submitter}'s, so only they or an admin may import it.")
        name, timetable = (
            checked_name(schedule.name),
            Timetable.checked(schedule.cron, schedule.timezone, coordinator.now()),
        )
    except InputError as error:
        return f"The schedule {schedule.name} is left out. {error}"
    # A token's name in a file gives nobody more than the importer has.
    submitter, lack = Caller(token.name, token.role, token.id) if token else caller, None
    columns: dict[str, object] = {"request": {}, "submitter": submitter.name, "token_id": submitter.token_id}
    try:
        columns |= _checked_sweep(coordinator, schedule, submitter, is_adopted=token is None)
    except InputError as error:
        lack = f"{str(error).rstrip('.')}. Give its sweep file to `benchfleet schedule update`."
    columns |= {"cron": timetable.cron, "timezone": timetable.timezone, "project": schedule.project}
    with coordinator.database.write() as tx:
        if schedules.find(tx, name):
            return None
        now = coordinator.now()
        schedules.add(tx, name=name, file=schedule.file, paused=True, created_at=now, **columns)
        if lack:
            reason = f"It was imported without its sweep. {lack}"
            schedules.add_firing(tx, schedules.get(tx, name).id, None, "skipped", now, reason=reason)
    if lack:
        return f"The schedule {name} is paused, and has no sweep. {lack}"
    return f"The schedule {name} is paused. `benchfleet schedule resume` starts it, as {submitter.name}."


def _checked_sweep(
    coordinator: Coordinator, schedule: CarriedSchedule, submitter: Caller, *, is_adopted: bool
) -> dict[str, object]:
    if schedule.sweep is None:
        raise InputError("The export left it out, as it does one that holds a password or a signed address")
    try:
        request = SweepRequest.model_validate(schedule.sweep)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    if is_adopted and schedule.role != "owner":
        # It must gain nothing by becoming the importer's.
        if any(placed.case.runs_submitted_code for placed in request.cases):
            raise InputError(f"It runs code of {schedule.submitter}, who has no token in this lab")
        check_sources(coordinator, replace(submitter, role=schedule.role, token_id=0), request)
    return stored_sweep(request, check_sources(coordinator, submitter, request))


def _holds_a_secret(value: JsonValue, key: str = "") -> bool:
    if isinstance(value, dict):
        if key == "env" and any(map(is_secret_name, value)):
            return True
        return any(_holds_a_secret(each, name) for name, each in value.items())
    if isinstance(value, list):
        return any(_holds_a_secret(each, key) for each in value)
    if not isinstance(value, str):
        return False
    if key == "args" and any(is_secret_name(flag or name) for flag, name in _OPTION.findall(value)):
        return True
    return value != (redact(value) if key in ("source", "labels_from") else redact_label(value))
