"""The disk and the queue that one token may take. The lab's owner has no token, and so no quota."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import usage
from benchfleet.store.database import Transaction
from benchfleet_contract.errors import InputError
from benchfleet_contract.sizes import MEGABYTE, describe_size

# So that a flood of tiny files is bounded too.
_LEAST_CHARGE_BYTES = 4096
_STEP_BYTES = 16 * MEGABYTE
_SPARE_BYTES, _SPARE_SHARE = 1024 * MEGABYTE, 0.02
_LONGEST_UPLOAD = timedelta(days=1)
_ROWS_AT_ONCE = 1000


def require_room_in_queue(coordinator: Coordinator, tx: Transaction, caller: Caller, more: int) -> None:
    most = coordinator.max_queued_jobs
    if caller.is_owner:
        return
    if (total := usage.queued_jobs(tx, caller.name) + more) > most:
        raise InputError(
            f"{caller.name} would have {total:,} queued jobs, over the limit of {most:,} for one token. "
            "Wait for some or cancel them, or have an admin raise BENCHFLEET_MAX_QUEUED_JOBS."
        )


def require_room_on_disk(coordinator: Coordinator, caller: Caller, size: int) -> None:
    if caller.token_id is None:
        return
    capacity, _, free = shutil.disk_usage(coordinator.blobs.folder)
    if size > free - min(_SPARE_BYTES, capacity * _SPARE_SHARE):  # The database may need the rest.
        raise InputError(
            f"The coordinator's disk is too full for {describe_size(size)} more: {describe_size(free)} "
            "is free. An admin can make room with `benchfleet gc`."
        )
    try:
        with coordinator.database.read() as tx:
            _require_quota(coordinator, tx, caller, size)
    except InputError:
        _forget_absent_files(coordinator, caller.token_id)
        with coordinator.database.read() as tx:
            _require_quota(coordinator, tx, caller, size)


@contextmanager
def receiving(
    coordinator: Coordinator, caller: Caller, sha256: str, size: int
) -> Iterator[Callable[[bytes], None]]:
    """As `BlobStore.receive`. It is charged beforehand, so uploads side by side can't pass the quota."""
    charges: list[int] = []
    charged = received = 0

    def charge(more: int) -> None:
        nonlocal charged
        charged += more
        if caller.token_id is not None:
            require_room_on_disk(coordinator, caller, more)
            with coordinator.database.write(durable=False) as tx:
                _require_quota(coordinator, tx, caller, more)
                charges.append(usage.begin_upload(tx, caller.token_id, sha256, more, coordinator.now()))

    def counted(chunk: bytes) -> None:
        nonlocal received
        received += len(chunk)
        if received > charged:  # A chunked body declares no size.
            charge(received - charged + min(charged, _STEP_BYTES))
        feed(chunk)

    has_arrived = False
    try:
        charge(max(size, _LEAST_CHARGE_BYTES))
        with coordinator.blobs.receive(sha256) as feed:
            yield counted
        has_arrived = True
    finally:
        if charges:
            with coordinator.database.write(durable=False) as tx:
                if has_arrived:
                    usage.finish_upload(tx, charges, sha256)
                else:
                    usage.forget_uploads(tx, charges)


def _require_quota(coordinator: Coordinator, tx: Transaction, caller: Caller, more: int) -> None:
    stored, most = usage.stored_bytes(tx, caller.token_id or 0), coordinator.max_stored_bytes
    if stored + more > most:
        raise InputError(
            f"{caller.name} has {describe_size(stored)} of files on the coordinator, and "
            f"{describe_size(more)} more is over the limit of {describe_size(most)} for one token. "
            "An admin can remove unused ones with `benchfleet gc`, or raise BENCHFLEET_MAX_STORED_GB."
        )


def _forget_absent_files(coordinator: Coordinator, token_id: int) -> None:
    with coordinator.database.read() as tx:
        rows = usage.uploads_of(tx, token_id)
    folder, long_ago = coordinator.blobs.folder, coordinator.now() - _LONGEST_UPLOAD
    absent = (
        row.id
        for row in rows
        if (row.began_at < long_ago if row.began_at else not (folder / row.sha256).exists())
    )
    while some := list(islice(absent, _ROWS_AT_ONCE)):
        with coordinator.database.write(durable=False) as tx:
            usage.forget_uploads(tx, some)
