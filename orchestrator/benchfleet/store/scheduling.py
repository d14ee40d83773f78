"""What a round of scheduling reads and writes. Nothing here grows with the length of the queue."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, func, literal, select, true, update

from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.lanes import IS_HELD, RUNS_CODE, first_job
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, devices, jobs, lane_devices, lanes, shares, sweeps, workers
from benchfleet.store.tables.queue import STOPPING, LaneDeviceRow
from benchfleet.store.transitions import LIVE, transition
from benchfleet_contract.devices import Claim


class Queued(Row):
    id: int
    priority: int
    attempts: int


class Head(Queued):
    lane_id: int
    share: str
    last_started_at: datetime | None
    attended_until: datetime | None


class FreeDevice(LaneDeviceRow):
    worker: str
    built_in: bool
    claims: dict[str, Claim]
    held: bool
    quarantine: str | None
    reserved_for: str | None
    reserved_until: datetime | None


# A revoked token's code may be among the jobs that are yet to be cancelled.
_IS_STOPPING = lanes.c.share.in_(
    select(sweeps.c.share).where(sweeps.c.change.in_([literal(each) for each in STOPPING]))
)
_MAY_RUN = lanes.c.open, ~IS_HELD, ~(RUNS_CODE & _IS_STOPPING)
_HEADS = select_as(Head, jobs, lanes, shares).select_from(
    lanes.join(shares).join(jobs, jobs.c.id == first_job("queued"))
)
_OPEN_HEADS = _HEADS.where(*_MAY_RUN).limit(bindparam("most"))
_NEXT_JOBS = (
    select_as(Queued, jobs)
    .where(jobs.c.lane_id == bindparam("lane_id"), jobs.c.state == "queued")
    .order_by(jobs.c.priority.desc(), jobs.c.id)
    .offset(bindparam("skip"))
    .limit(bindparam("most"))
)

# Of the devices that may take a job, the coolest does. Unknown is not cool.
_COOLEST_FIRST = devices.c.temperature_c.asc().nulls_last(), devices.c.id
# PostgreSQL expects few live attempts and open lanes, so it would make these look-ups row by row if they were
# joins. NOT IN and IS TRUE keep them as hashed sets.
_IS_FREE_SEAT = (
    devices.c.state == "online",
    ~devices.c.drained,
    devices.c.retired_at.is_(None),
    devices.c.id.not_in(select(attempts.c.device_id).where(LIVE)),
    devices.c.worker.in_(select(workers.c.name).where(workers.c.alive_until > bindparam("now"))).is_(true()),
)
_IS_OPEN = lane_devices.c.lane_id.in_(select(lanes.c.id).where(*_MAY_RUN)).is_(true())
_PLACE = func.row_number().over(partition_by=lane_devices.c.lane_id, order_by=_COOLEST_FIRST).label("place")
_RANKED = select(lane_devices, _PLACE).join(devices).where(*_IS_FREE_SEAT, _IS_OPEN).subquery()
_SEATS = (
    select_as(FreeDevice, _RANKED, devices, built_in=workers.c.token_id.is_(None))
    .select_from(_RANKED.join(devices, devices.c.id == _RANKED.c.device_id).join(workers))
    .order_by(_RANKED.c.place)
)
_BEST_SEATS = _SEATS.where(_RANKED.c.place <= bindparam("most"))
_SEATS_OF_LANE = (
    select_as(FreeDevice, lane_devices, devices, built_in=workers.c.token_id.is_(None))
    .select_from(lane_devices.join(devices).join(workers))
    .where(lane_devices.c.lane_id == bindparam("lane_id"), *_IS_FREE_SEAT)
    .order_by(*_COOLEST_FIRST)
)
_BEST_SEATS_OF_LANE = _SEATS_OF_LANE.limit(bindparam("most"))

_HELD_CLAIMS = select(devices.c.claims).join_from(attempts, devices).where(LIVE)
_RUNNING = (
    select(lanes.c.share, func.count().label("running"))
    .select_from(attempts.join(jobs).join(lanes))
    .where(LIVE)
    .group_by(lanes.c.share)
)
_NOTE_START = update(shares).where(shares.c.name == bindparam("share"))


def best_free_devices(tx: Transaction, now: datetime, most_per_lane: int) -> Sequence[FreeDevice]:
    """Pairs of an open lane and an idle device that may take its jobs."""
    return fetch(tx, _BEST_SEATS, {"now": now, "most": most_per_lane}).all()


def free_devices_of(
    tx: Transaction, lane_id: int, now: datetime, most: int | None = None
) -> Sequence[FreeDevice]:
    query = _BEST_SEATS_OF_LANE if most else _SEATS_OF_LANE
    return fetch(tx, query, {"now": now, "lane_id": lane_id, "most": most}).all()


def every_head(tx: Transaction, most: int) -> Sequence[Head] | None:
    """The next job of each lane that may run one. None if there are more than `most`."""
    found = fetch(tx, _OPEN_HEADS, {"most": most + 1}).all()
    return found if len(found) <= most else None


def heads(tx: Transaction, lane_ids: Collection[int]) -> Sequence[Head]:
    """The next job of each of these lanes that has one."""
    return fetch(tx, _HEADS.where(among(tx, lanes.c.id, lane_ids))).all()


def next_jobs(tx: Transaction, lane_id: int, skip: int, most: int) -> Sequence[Queued]:
    return fetch(tx, _NEXT_JOBS, {"lane_id": lane_id, "skip": skip, "most": most}).all()


def held_claims(tx: Transaction) -> Sequence[dict[str, Claim]]:
    """Of each device with a live attempt."""
    return tx.scalars(_HELD_CLAIMS).all()


def running_by_share(tx: Transaction) -> dict[str, int]:
    return {row.share: row.running for row in tx.execute(_RUNNING)}


def record(
    tx: Transaction,
    started: Sequence[tuple[Queued, Mapping[str, Any]]],
    last_starts: Mapping[str, datetime],
    now: datetime,
) -> None:
    """Give each job its new attempt, and mark it as running."""
    taken = {
        job.id: {"device_id": new["device_id"], "backend": new["backend"], "attempts": job.attempts + 1}
        for job, new in started
    }
    transition(tx, ["queued"], "running", taken, now)
    insert_all(tx, attempts, [{**new, "job_id": job.id, "abandoned": False} for job, new in started])
    tx.execute(_NOTE_START, [{"share": share, "last_started_at": at} for share, at in last_starts.items()])
