"""What a round of scheduling reads and writes. Nothing here grows with the length of the queue."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Select, and_, bindparam, case, func, literal, literal_column, select, true, update

from benchfleet.store.bulk import insert_all
from benchfleet.store.columns import RowId
from benchfleet.store.database import Transaction
from benchfleet.store.jobs import PINNED_DEVICE
from benchfleet.store.lanes import IS_HELD, RUNS_CODE, first_job
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, devices, jobs, lane_devices, lanes, shares, sweeps, workers
from benchfleet.store.tables.queue import STOPPING, LaneDeviceRow
from benchfleet.store.transitions import LIVE, transition
from benchfleet_contract.devices import Claim
from benchfleet_contract.errors import ConflictError


class Queued(Row):
    id: int
    priority: int
    attempts: int


class Head(Queued):
    lane_id: int
    pinned_to: int | None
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
_HEADS = select_as(Head, jobs, lanes, shares, pinned_to=PINNED_DEVICE).select_from(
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
_LANE_ID = bindparam("lane_id", type_=RowId)
_IN_LANE = lane_devices.c.lane_id == _LANE_ID
_SEAT_ON_DEVICE = select_as(
    FreeDevice,
    devices,
    lane_id=_LANE_ID,
    device_id=devices.c.id,
    backend=select(lane_devices.c.backend)
    .where(_IN_LANE, lane_devices.c.device_id == devices.c.id)
    .scalar_subquery(),
    built_in=select(workers.c.token_id.is_(None)).where(workers.c.name == devices.c.worker).scalar_subquery(),
)
_SEAT_OF_PINNED = _SEAT_ON_DEVICE.where(devices.c.id == bindparam("device_id"), *_IS_FREE_SEAT)
_TAKES_LANE = devices.c.id.in_(select(lane_devices.c.device_id).where(_IN_LANE))
# PostgreSQL takes a CASE to hold for half of the rows, so for the best few it walks the index and stops.
_SEATS_OF_LANE = _SEAT_ON_DEVICE.where(case((and_(*_IS_FREE_SEAT, _TAKES_LANE), true()))).order_by(
    *_COOLEST_FIRST
)

_HELD_CLAIMS = select(devices.c.claims).join_from(attempts, devices).where(LIVE)
_RUNNING = (
    select(lanes.c.share, func.count().label("running"))
    .select_from(attempts.join(jobs).join(lanes))
    .where(LIVE)
    .group_by(lanes.c.share)
)
_NOTE_START = update(shares).where(shares.c.name == bindparam("share"))
_RECORD_AT_ONCE = """
    WITH sent AS (
        INSERT INTO attempts SELECT * FROM json_populate_recordset(NULL::attempts, %s::json)
        RETURNING job_id, device_id, backend
    ), noted AS (
        UPDATE shares SET last_started_at = value::timestamptz FROM json_each_text(%s::json) WHERE name = key
    )
    UPDATE jobs
    SET state = 'running', device_id = sent.device_id, backend = sent.backend, attempts = attempts + 1
    FROM sent WHERE id = job_id AND id = ANY(%s::bigint[]) AND state = 'queued'
"""


def best_free_devices(tx: Transaction, now: datetime, most_per_lane: int) -> Sequence[FreeDevice]:
    """Pairs of an open lane and an idle device that may take its jobs."""
    return fetch(tx, _BEST_SEATS, {"now": now, "most": most_per_lane}).all()


def best_free_devices_for(tx: Transaction, head: Head, now: datetime, most: int) -> Sequence[FreeDevice]:
    query = _best_seats_of_lane(most) if head.pinned_to is None else _SEAT_OF_PINNED
    return fetch(tx, query, {"now": now, "lane_id": head.lane_id, "device_id": head.pinned_to}).all()


@cache
def _best_seats_of_lane(most: int) -> Select[FreeDevice]:
    """With the limit in its text, PostgreSQL keeps its plan."""
    return _SEATS_OF_LANE.limit(literal_column(str(most)))


def free_devices_of(tx: Transaction, lane_id: int, now: datetime) -> Sequence[FreeDevice]:
    return fetch(tx, _SEATS_OF_LANE, {"now": now, "lane_id": lane_id}).all()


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
    sent = [{**new, "job_id": job.id, "abandoned": False} for job, new in started]
    if tx.dialect.name == "postgresql":  # The same, in one round trip.
        given = to_json(sent).decode(), to_json(last_starts).decode(), [job.id for job, _ in started]
        if tx.exec_driver_sql(_RECORD_AT_ONCE, given).rowcount != len(sent):
            raise ConflictError("One of these jobs is not queued.")
        return
    taken = {
        job.id: {"device_id": new["device_id"], "backend": new["backend"], "attempts": job.attempts + 1}
        for job, new in started
    }
    transition(tx, ["queued"], "running", taken, now)
    insert_all(tx, attempts, sent)
    tx.execute(_NOTE_START, [{"share": share, "last_started_at": at} for share, at in last_starts.items()])
