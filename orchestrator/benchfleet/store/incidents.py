"""Incidents, and the alerts that wait to be grouped into them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, insert, or_, select, update

from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.incidents import Date
from benchfleet.store.alerts import COUNTS, DESCRIBED, DescribedAlert, matching
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.stale_series import Counted
from benchfleet.store.tables import alerts, devices, incidents, results, series
from benchfleet.store.tables.alerts import AlertRow, IncidentRow
from benchfleet.store.tables.history import OfSeries
from benchfleet_contract.alerts import Difference, IncidentQuery
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.metrics import FIELDS

_UNGROUPED = alerts.c.grouped.is_(False)
_IN_ORDER = (alerts.c.changed_at, alerts.c.id)
_DAY_S = 24 * 3600


class Reading(OfSeries):
    series_id: int
    branch: str | None
    measured_at: datetime
    value: float


def date_between(
    before: Counted, after: Counted, changes: Iterable[Difference], doubt: float = 0
) -> dict[str, Any]:
    """An item of an alert's `dates`."""
    return {
        "since": before.measured_at.timestamp(),
        "until": after.measured_at.timestamp(),
        "changes": [[change.what, change.after] for change in changes],
        "doubt": round(doubt, 1),
    }


def dates_of(alert: AlertRow) -> tuple[Date, ...]:
    """One that no search here has seen yet is taken to be a nightly's."""
    at, changes = alert.changed_at.timestamp(), [[each["what"], each["after"]] for each in alert.changes]
    return tuple(
        Date(
            since=datetime.fromtimestamp(each["since"], UTC),
            until=datetime.fromtimestamp(each["until"], UTC),
            changes=tuple(map(tuple, each["changes"])),
            doubt=each["doubt"],
            as_step=each.get("as_step", False),
        )
        for each in alert.dates or [{"since": at - _DAY_S, "until": at, "changes": changes, "doubt": 0}]
    )


def first_ungrouped(tx: Transaction, after: datetime | None) -> datetime | None:
    # As an expression, so that the planner doesn't look for one along the time index.
    first = select(func.min(func.coalesce(alerts.c.changed_at, alerts.c.found_at))).where(_UNGROUPED)
    found: datetime | None = tx.scalar(first.where(alerts.c.changed_at > after) if after else first)
    return found


def time_of_nth(tx: Transaction, since: datetime, number: int) -> datetime | None:
    later = select(alerts.c.changed_at).where(alerts.c.changed_at >= since).order_by(*_IN_ORDER)
    found: datetime | None = tx.scalar(later.offset(number).limit(1))
    return found


def take_ungrouped(tx: Transaction, until: datetime | None) -> Sequence[AlertRow]:
    """Those that bear on an incident. The caller is to group them in this transaction."""
    taken = _UNGROUPED & (alerts.c.changed_at <= until) if until else _UNGROUPED
    bearing = select(alerts).where(taken, or_(COUNTS, alerts.c.incident.is_not(None)))
    found = fetch(tx, bearing.order_by(*_IN_ORDER)).all()
    tx.execute(update(alerts).where(taken).values(grouped=True))
    return found


def note_new_results(tx: Transaction, series_ids: Collection[int]) -> None:
    """A series may end an incident that others are back from, with no step that shows."""
    ending = select(incidents.c.uid).where(
        incidents.c.uid == alerts.c.incident, incidents.c.closed_at.is_(None)
    )
    others = alerts.alias()
    begun = exists().where(others.c.incident == alerts.c.incident, others.c.returned_at.is_not(None))
    waiting = update(alerts).where(alerts.c.series_id.in_(series_ids), ending.exists(), begun)
    tx.execute(waiting.values(grouped=False))


def steps_around(
    tx: Transaction, periods: Iterable[tuple[datetime, datetime]], also: Collection[str]
) -> Sequence[DescribedAlert]:
    """Those in the periods, with all the others of their incidents and of `also`."""
    uids, loose = set(also), []
    for start, end in periods:
        within = select(*alerts.c["id", "incident"]).where(COUNTS, alerts.c.changed_at.between(start, end))
        for row in tx.execute(within):
            if row.incident:
                uids.add(row.incident)
            else:
                loose.append(row.id)
    chosen = or_(among(tx, alerts.c.incident, uids), among(tx, alerts.c.id, loose))
    return fetch(tx, DESCRIBED.where(chosen, COUNTS).order_by(*_IN_ORDER)).all()


def steps_of_series(tx: Transaction, series_ids: Collection[int]) -> Sequence[AlertRow]:
    chosen = select(alerts).where(among(tx, alerts.c.series_id, series_ids), alerts.c.incident.is_not(None))
    return fetch(tx, chosen.order_by(*_IN_ORDER)).all()


def members(tx: Transaction, uids: Collection[str]) -> dict[str | None, list[DescribedAlert]]:
    """By incident, the earliest first."""
    chosen = DESCRIBED.where(among(tx, alerts.c.incident, uids), COUNTS).order_by(*_IN_ORDER)
    return grouped(fetch(tx, chosen), lambda alert: alert.incident)


def returns(tx: Transaction, uids: Collection[str]) -> dict[str | None, list[DescribedAlert]]:
    """By incident, the steps that end it."""
    chosen = DESCRIBED.where(among(tx, incidents.c.part_of, uids), alerts.c.supported).order_by(*_IN_ORDER)
    return grouped(fetch(tx, chosen), lambda alert: alert.shown_incident)


def of_alerts(tx: Transaction, alert_uids: Collection[str]) -> dict[str, str]:
    return dict(
        tx.execute(select(*alerts.c["uid", "incident"]).where(among(tx, alerts.c.uid, alert_uids))).all()
    )


def rows(tx: Transaction, uids: Collection[str]) -> dict[str, IncidentRow]:
    return {row.uid: row for row in fetch(tx, select(incidents).where(among(tx, incidents.c.uid, uids)))}


def parts_of(tx: Transaction, uids: Collection[str]) -> set[str]:
    return set(tx.scalars(select(incidents.c.uid).where(among(tx, incidents.c.part_of, uids))))


def ensure(tx: Transaction, uid: str | None, changed_at: datetime) -> str:
    """The incident with this uid, or with a new one."""
    if uid is None or not rows(tx, [uid]):
        uid = uid or random_id(8)
        tx.execute(insert(incidents), {"uid": uid, "changed_at": changed_at})
    return uid


def change(tx: Transaction, uid: str, **columns: object) -> None:
    tx.execute(update(incidents).where(incidents.c.uid == uid).values(columns))


def assign(tx: Transaction, alert_ids: Collection[int], uid: str) -> None:
    tx.execute(update(alerts).where(among(tx, alerts.c.id, alert_ids)).values(incident=uid))


def merge(tx: Transaction, uid: str, into: str) -> None:
    """Its id goes on leading to its alerts, since a notification may have given it out."""
    tx.execute(update(alerts).where(alerts.c.incident == uid).values(incident=into))
    leading_there = or_(incidents.c.uid == uid, incidents.c.part_of == uid)
    tx.execute(
        update(incidents).where(leading_there, incidents.c.uid != into).values(part_of=into, state=None)
    )


def remove_alerts(tx: Transaction, chosen: ColumnElement[bool]) -> None:
    """An incident that they leave empty goes too, and the alerts that they bore on are grouped again."""
    gone = tx.execute(delete(alerts).where(chosen).returning(*alerts.c["incident", "series_id"])).all()
    uids = {row.incident for row in gone if row.incident}
    if not uids:
        return
    ended = select(incidents.c.part_of).where(among(tx, incidents.c.uid, uids))
    beside = or_(
        among(tx, alerts.c.incident, uids),
        alerts.c.incident.in_(ended),
        among(tx, alerts.c.series_id, {row.series_id for row in gone}),
    )
    tx.execute(update(alerts).where(beside).values(grouped=False))
    is_empty = ~exists().where(alerts.c.incident == incidents.c.uid)
    emptied = or_(among(tx, incidents.c.uid, uids), among(tx, incidents.c.part_of, uids))
    tx.execute(delete(incidents).where(emptied, is_empty, _leads_nowhere()))


def _leads_nowhere() -> ColumnElement[bool]:
    return ~exists().where(alerts.c.incident == incidents.c.part_of)


def named(tx: Transaction, uid: str) -> IncidentRow:
    """Or the one that it has become part of."""
    row = rows(tx, [uid]).get(uid)
    for _ in range(2):  # It may have been merged into a return, which is part of the incident that it ends.
        if row and row.part_of:
            row = rows(tx, [row.part_of]).get(row.part_of)
    if row is None or row.state is None:
        raise NotFoundError(f"There is no incident {uid!r}. `benchfleet incidents` lists them.")
    return row


def _listed(
    tx: Transaction, query: IncidentQuery, device_ids: Collection[int] | None
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = [incidents.c.state.is_not(None)]
    if of_alerts := matching(tx, query, device_ids):
        conditions.append(
            incidents.c.uid.in_(select(alerts.c.incident).join(series).where(COUNTS, *of_alerts))
        )
    if query.state is not None:
        conditions.append(incidents.c.state == query.state)
    if query.since is not None:
        conditions.append(incidents.c.changed_at >= query.since.replace(tzinfo=query.since.tzinfo or UTC))
    return conditions


def listing(
    tx: Transaction, query: IncidentQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[IncidentRow]:
    """The latest first."""
    shown = select(incidents).where(*_listed(tx, query, device_ids))
    return fetch_page(tx, shown, [incidents.c.changed_at, incidents.c.id], page, descending=True)


def count_by_state(
    tx: Transaction, query: IncidentQuery, device_ids: Collection[int] | None
) -> dict[str, int]:
    counted = select(incidents.c.state, func.count()).group_by(incidents.c.state)
    return dict(tx.execute(counted.where(*_listed(tx, query, device_ids))).all())


def pooled_since(tx: Transaction, metric: str, since: datetime) -> Sequence[AlertRow]:
    chosen = (alerts.c.metric == metric, alerts.c.changed_at >= since)
    return fetch(tx, select(alerts).where(*chosen, alerts.c.pool.is_not(None))).all()


def readings_beside(
    tx: Transaction, steps: Sequence[DescribedAlert], statistic: str, start: datetime, end: datetime
) -> Sequence[Reading]:
    """The positive values of the series that share a project or a device with these."""
    value = results.c[statistic] if statistic in FIELDS else results.c.metrics[statistic].as_float()
    beside = or_(
        among(tx, series.c.project, {step.project for step in steps}),
        among(tx, series.c.device_id, {step.device_id for step in steps if step.device_id}),
    )
    counted = (results.c.final, ~results.c.excluded, results.c.purpose == "user")
    found = select_as(Reading, results, series, value=value, device=devices.c.name)
    found = found.join_from(results, series).outerjoin(devices).where(beside, *counted, value > 0)
    dated = results.c.ordered_at.between(start, end) & results.c.measured_at.is_not(None)
    return fetch(tx, found.where(dated)).all()
