"""Lanes of jobs, and the devices that may take them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import (
    ColumnElement,
    ScalarSelect,
    bindparam,
    delete,
    exists,
    false,
    func,
    insert,
    select,
    update,
)

from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key, random_id
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import fleet_revision, jobs, lane_devices, lanes, shares
from benchfleet.store.tables.queue import LaneRow
from benchfleet.store.tokens import DISABLED_NAMES

HEALTH_SHARE = "\thealth"
RUNS_CODE = lanes.c.target["runs_code"].as_boolean()
# The code of a token that is off waits for the owner to enable or revoke the token.
IS_HELD = lanes.c.share.in_(DISABLED_NAMES) & RUNS_CODE & ~lanes.c.target["from_owner"].as_boolean()

_HAS_DEVICES = exists().where(lane_devices.c.lane_id == lanes.c.id).correlate(lanes).label("has_devices")
_OPEN = update(lanes).values(open=True).returning(lanes.c.id, lanes.c.key, _HAS_DEVICES)
_OPEN_KEYS = _OPEN.where(lanes.c.key.in_(bindparam("keys", expanding=True)))
_ADD = insert(lanes).returning(lanes.c.id, lanes.c.key, false().label("has_devices"))
_SHARE = select(shares.c.name).where(shares.c.name == bindparam("name"))
_REVISION = select(fleet_revision)


class Lane(LaneRow):
    attended_until: datetime | None
    is_held: bool


def first_job(state: str) -> ScalarSelect[int]:
    """Of a query's lane. Its order holds the planner to one look-up, where EXISTS could scan the queue."""
    own = jobs.alias()
    in_state = select(own.c.id).where(own.c.lane_id == lanes.c.id, own.c.state == state)
    return in_state.order_by(own.c.priority.desc(), own.c.id).limit(1).correlate(lanes).scalar_subquery()


def jobs_of_sweep(sweep_id: int, *, only_code: bool = False) -> ColumnElement[bool]:
    brings_code = exists().where(lanes.c.id == jobs.c.lane_id, RUNS_CODE).correlate(jobs)
    return (jobs.c.sweep_id == sweep_id) & brings_code if only_code else jobs.c.sweep_id == sweep_id


def add_share(tx: Transaction, name: str) -> None:
    if tx.scalar(_SHARE, {"name": name}) is None:
        tx.execute(insert(shares), {"name": name})


def change_shares(tx: Transaction, names: Collection[str], **columns: object) -> None:
    tx.execute(update(shares).where(shares.c.name.in_(names)).values(columns))


def find_or_add(
    tx: Transaction, share: str, targets: Sequence[JsonValue], only_for: str | None = None
) -> dict[int, bool]:
    """The share's lane for each of these targets, opened, and whether it has its devices.

    `only_for` names a sweep that is preparing. Its lanes are its own, and stay closed.
    """
    keys = [content_key(share, target, *filter(None, [only_for])) for target in targets]
    found = {} if only_for else {row.key: row for row in tx.execute(_OPEN_KEYS, {"keys": keys})}
    if new := {key: target for key, target in zip(keys, targets, strict=True) if key not in found}:
        add_share(tx, share)
        rows = [
            {"key": key, "share": share, "target": each, "open": not only_for} for key, each in new.items()
        ]
        found |= {row.key: row for row in tx.execute(_ADD, rows)}
    return {found[key].id: found[key].has_devices for key in keys}


def reopen(tx: Transaction, lane_ids: Collection[int]) -> Sequence[int]:
    """Returns those that have no devices."""
    opened = tx.execute(_OPEN.where(among(tx, lanes.c.id, lane_ids)))
    return [lane.id for lane in opened if not lane.has_devices]


def clear_devices(tx: Transaction, lane_ids: Collection[int]) -> None:
    if lane_ids:
        tx.execute(delete(lane_devices).where(among(tx, lane_devices.c.lane_id, lane_ids)))


def add_devices(tx: Transaction, backends_by_lane: Mapping[int, Mapping[int, str | None]]) -> None:
    """To lanes that have none: the devices that take their jobs, each on its backend."""
    rows = [
        {"lane_id": lane_id, "device_id": device_id, "backend": backend}
        for lane_id, backends in backends_by_lane.items()
        for device_id, backend in backends.items()
    ]
    insert_all(tx, lane_devices, rows)


def close_finished(tx: Transaction) -> None:
    finished = lanes.c.open, func.coalesce(first_job("queued"), first_job("running")).is_(None)
    closed = tx.execute(update(lanes).where(*finished).values(open=False).returning(lanes))
    # A person's lane over many devices is likely to be used again, and is slow to fill.
    clear_devices(tx, [lane.id for lane in closed if lane.share.startswith("\t") or lane.target["device_id"]])


def revision(tx: Transaction) -> str | None:
    """It differs once the fleet has changed."""
    found: str | None = tx.scalar(_REVISION)
    return found


def note_fleet_change(tx: Transaction) -> None:
    tx.execute(delete(fleet_revision))
    tx.execute(insert(fleet_revision), {"value": random_id(20)})
    tx.execute(
        delete(lane_devices).where(exists().where(lanes.c.id == lane_devices.c.lane_id, ~lanes.c.open))
    )


def open_lanes(tx: Transaction) -> Sequence[LaneRow]:
    return fetch(tx, select(lanes).where(lanes.c.open)).all()


def with_ids(tx: Transaction, lane_ids: Collection[int]) -> Sequence[Lane]:
    query = select_as(Lane, lanes, shares, is_held=IS_HELD).join_from(lanes, shares)
    return fetch(tx, query.where(lanes.c.id.in_(lane_ids))).all()


def of_jobs(tx: Transaction, which: ColumnElement[bool], *states: str) -> Sequence[LaneRow]:
    used = select(jobs.c.lane_id).where(which, jobs.c.state.in_(states))
    return fetch(tx, select(lanes).where(lanes.c.id.in_(used))).all()
