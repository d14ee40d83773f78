"""Watching the database, the disk and the broker, and saying what is wrong with them."""

import re
from collections.abc import Callable
from contextlib import suppress

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.faults import Service
from benchfleet.store import lab_state, room
from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.redaction import redact

# The scheduler sends again every second, so a broker that answers but takes no message stays at fault.
_SEND_FAULT_LASTS_S = 3
_MAKE_ROOM = "Free some space, or run `benchfleet gc` on the coordinator's host."
_ABOUT_ROOM = re.compile("full|space|quota|I/O|too large|extend", re.IGNORECASE)


def storage_fault(coordinator: Coordinator) -> str | None:
    """Why results and heartbeats can't be stored."""
    cause = coordinator.database.refusal or coordinator.faults.of("database")
    how = _MAKE_ROOM if coordinator.database.file else "Free some space on PostgreSQL's disk."
    remedy = f" {how}" if cause and _ABOUT_ROOM.search(cause) else ""
    return cause and f"The database can't store results or heartbeats: {cause.rstrip('.')}.{remedy}"


def problems(coordinator: Coordinator) -> dict[Service, str]:
    """In words for users. It asks no service, so any request can afford it."""
    found: dict[Service, str] = {}
    if fault := storage_fault(coordinator):
        found["database"] = fault
    elif coordinator.faults.of("files"):
        found["files"] = (
            f"The disk of the lab's stored files is full, so nothing can be uploaded. {_MAKE_ROOM}"
        )
    if fault := coordinator.faults.of("broker"):
        found["broker"] = (
            f"The broker, Redis, can't be used, so no job can start: {redact(fault).rstrip('.')}."
        )
    return found


def headline(found: dict[Service, str]) -> str:
    """For strangers, so without the causes, which may name hosts and paths."""
    is_full = bool(_ABOUT_ROOM.search(found.get("database", "")))
    words = {
        "database": "the database can't be written" + ": its disk is full or failing" * is_full,
        "files": "the disk of the stored files is full",
        "broker": "the broker, Redis, can't be used",
    }
    return "; ".join(words[service] for service in found)


def watch_storage(coordinator: Coordinator) -> None:
    database, faults = coordinator.database, coordinator.faults
    if database.file and room.is_short(database.file):
        # The log never shrinks by itself, and a write that didn't fit leaves it with all the room there was.
        database.checkpoint()
    faults.see("files", "it is full" if room.is_full(coordinator.blobs.folder) else None)
    cause = database.refusal
    if database.file and room.is_full(database.file):
        cause = "its disk is full"
    elif "database" in faults.seen and not cause:
        # It may only be that nothing large has been written since.
        with suppress(UnavailableError), database.write() as tx:
            lab_state.try_room(tx)
        cause = database.refusal
    faults.see("database", cause)
    if database.file and not cause:
        room.keep_reserve(database.file)


def broker_watch(check: Callable[[], None]) -> Callable[[Coordinator], None]:
    def watch_broker(coordinator: Coordinator) -> None:
        try:
            check()
        except UnavailableError as error:
            coordinator.faults.see("broker", str(error.__cause__ or error))
            raise
        coordinator.faults.see("broker", None, after_s=_SEND_FAULT_LASTS_S)

    return watch_broker
