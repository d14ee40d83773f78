"""The queue: lanes of jobs, the devices that may take them, and whose turn it is."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import bindparam, delete, exists, insert, select, update

from benchfleet.store.database import Record, Transaction
from benchfleet.store.identifiers import content_key
from benchfleet.store.tables import attempts, devices, jobs, lane_devices, lanes, shares, workers

HEALTH_SHARE = "\thealth"

_QUEUED = jobs.alias("queued")
_HEAD = (
    select(_QUEUED.c.id)
    .where(_QUEUED.c.lane_id == lanes.c.id, _QUEUED.c.state == "queued")
    .order_by(_QUEUED.c.priority.desc(), _QUEUED.c.id)
    .limit(1)
    .correlate(lanes)
    .scalar_subquery()
)
_HEADS = (
    select(
        lanes.c.id.label("lane_id"),
        lanes.c.share,
        *shares.c["last_started_at", "attended_until"],
        jobs.c.id.label("job_id"),
        jobs.c.priority,
    )
    .select_from(lanes.join(shares).join(jobs, jobs.c.id == _HEAD))
    .where(lanes.c.id.in_(bindparam("lane_ids", expanding=True)))
)
_FREE_SEATS = (
    select(
        lane_devices,
        *devices.c[
            "worker", "claims", "temperature_c", "held", "quarantine", "reserved_for", "reserved_until"
        ],
        workers.c.token_id.is_(None).label("built_in"),
    )
    .select_from(lane_devices.join(devices).join(workers))
    .where(
        devices.c.state == "online",
        ~devices.c.drained,
        workers.c.alive_until > bindparam("now"),
        ~exists().where(attempts.c.device_id == devices.c.id, attempts.c.ended_at.is_(None)),
    )
    .order_by(devices.c.id)
)
_OCCUPIED = (
    select(devices.c.claims, lanes.c.share)
    .select_from(
        attempts.join(devices, devices.c.id == attempts.c.device_id)
        .join(jobs, jobs.c.id == attempts.c.job_id)
        .join(lanes)
    )
    .where(attempts.c.ended_at.is_(None))
)


def add_share(tx: Transaction, name: str) -> None:
    if tx.scalar(select(shares.c.name).where(shares.c.name == name)) is None:
        tx.execute(insert(shares), {"name": name})


def change_shares(tx: Transaction, names: Collection[str], **columns: object) -> None:
    tx.execute(update(shares).where(shares.c.name.in_(names)).values(columns))


def find_or_add(tx: Transaction, share: str, target: JsonValue) -> int:
    key = content_key(share, target)
    lane_id: int | None = tx.scalar(select(lanes.c.id).where(lanes.c.key == key))
    if lane_id is not None:
        return lane_id
    row = {"key": key, "share": share, "target": target, "open": False}
    return int(tx.execute(insert(lanes).returning(lanes.c.id), row).scalar_one())


def open_for(tx: Transaction, lane_id: int, backend_by_device: Mapping[int, str | None]) -> None:
    """Make these, and only these, the devices that take the lane's jobs."""
    tx.execute(update(lanes).where(lanes.c.id == lane_id).values(open=True))
    tx.execute(delete(lane_devices).where(lane_devices.c.lane_id == lane_id))
    rows = [
        {"lane_id": lane_id, "device_id": device_id, "backend": backend}
        for device_id, backend in backend_by_device.items()
    ]
    if rows:
        tx.execute(insert(lane_devices), rows)


def close_finished(tx: Transaction) -> None:
    has_work = exists().where(jobs.c.lane_id == lanes.c.id, jobs.c.state.in_(["queued", "running"]))
    closed = tx.scalars(
        update(lanes).where(lanes.c.open, ~has_work).values(open=False).returning(lanes.c.id)
    ).all()
    if closed:
        tx.execute(delete(lane_devices).where(lane_devices.c.lane_id.in_(closed)))


def open_lanes(tx: Transaction) -> Sequence[Record]:
    return tx.execute(select(lanes).where(lanes.c.open)).all()


def with_ids(tx: Transaction, lane_ids: Collection[int]) -> Sequence[Record]:
    query = select(lanes, shares.c.attended_until).join(shares).where(lanes.c.id.in_(lane_ids))
    return tx.execute(query).all()


def of_queued_jobs(tx: Transaction, sweep_id: int) -> Sequence[Record]:
    used = select(jobs.c.lane_id).where(jobs.c.sweep_id == sweep_id, jobs.c.state == "queued")
    return tx.execute(select(lanes).where(lanes.c.id.in_(used))).all()


def free_seats(tx: Transaction, now: datetime) -> Sequence[Record]:
    """Each pair of an open lane and an idle device that may take its jobs."""
    return tx.execute(_FREE_SEATS, {"now": now}).all()


def heads(tx: Transaction, lane_ids: Collection[int]) -> Sequence[Record]:
    """The next job of each of these lanes that has one."""
    return tx.execute(_HEADS, {"lane_ids": list(lane_ids)}).all()


def occupied(tx: Transaction) -> Sequence[Record]:
    """For each live attempt, its device's claims and its job's share."""
    return tx.execute(_OCCUPIED).all()
