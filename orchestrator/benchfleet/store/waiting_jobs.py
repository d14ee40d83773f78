"""The queued jobs of a device that has left: finding, moving and ending them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Text, cast, or_, select

from benchfleet.store.database import Transaction
from benchfleet.store.devices import is_away
from benchfleet.store.jobs import with_ids
from benchfleet.store.lanes import first_job
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import devices, jobs, lanes, sweeps
from benchfleet.store.tables.queue import LaneRow


class StrandedLane(LaneRow):
    retired: bool


def lanes_of_missing_devices(tx: Transaction, now: datetime) -> Sequence[StrandedLane]:
    """Lanes with a queued job, whose one device is away or retired."""
    retired = devices.c.retired_at.is_not(None)
    query = (
        select_as(StrandedLane, lanes, retired=retired)
        .join_from(lanes, devices, devices.c.id == lanes.c.target["device_id"].as_integer())
        .where(lanes.c.open, or_(is_away(now), retired), first_job("queued").is_not(None))
    )
    return fetch(tx, query).all()


def holds_users_jobs(tx: Transaction, lane_id: int) -> bool:
    """Health checks and confirmations have lanes of their own."""
    return bool(tx.scalar(select(jobs.c.purpose).where(jobs.c.lane_id == lane_id).limit(1)) == "user")


def sweeps_in(tx: Transaction, lane_ids: Collection[int]) -> Sequence[int]:
    """Those with a queued job there, but for any that is being changed."""
    queued = select(jobs.c.sweep_id).where(among(tx, jobs.c.lane_id, lane_ids), jobs.c.state == "queued")
    return tx.scalars(select(sweeps.c.id).where(sweeps.c.id.in_(queued), sweeps.c.change.is_(None))).all()


def has_other_work(tx: Transaction, sweep_id: int, lane_ids: Collection[int]) -> bool:
    """Whether the sweep has a running job, or one that is queued outside these lanes."""
    unfinished = select(jobs.c.id).where(jobs.c.sweep_id == sweep_id, jobs.c.state.in_(["queued", "running"]))
    other = or_(jobs.c.state == "running", jobs.c.lane_id.not_in(lane_ids))
    return tx.scalar(unfinished.where(other).limit(1)) is not None


def devices_that_ran(tx: Transaction, sweep_id: int) -> set[int]:
    ran = (
        jobs.c.sweep_id == sweep_id,
        or_(jobs.c.state == "succeeded", (jobs.c.state == "failed") & (jobs.c.attempts > 0) & jobs.c.pinned),
    )
    return set(tx.scalars(select(jobs.c.device_id).where(*ran).distinct()))


def doubled_on(tx: Transaction, row_ids: Collection[int], device_id: int) -> set[int]:
    """Those of the jobs whose sweep gives this device the same case already."""
    spec = cast(jobs.c.spec, Text)
    case = jobs.c.sweep_id, spec, cast(jobs.c.labels, Text)
    cases = {row[0]: tuple(row[1:]) for row in tx.execute(select(jobs.c.id, *case).where(with_ids(row_ids)))}
    own = select(*case).where(
        jobs.c.sweep_id.in_({each[0] for each in cases.values()}),
        jobs.c.pinned,
        jobs.c.device_id == device_id,
        jobs.c.state != "skipped",
        spec.in_({each[1] for each in cases.values()}),
    )
    given = {tuple(row) for row in tx.execute(own)}
    return {row_id for row_id, each in cases.items() if each in given}
