"""What the summary of a scheduled sweep says of its results."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.tables import devices, results, series
from benchfleet.store.tables.history import OfSeries

_LIBRARY = results.c.environment["runtime_library_sha256"].as_string()
_STANDING = (results.c.final, ~results.c.excluded, results.c.purpose == "user")


class Build(NamedTuple):
    source: str
    first_measured_at: datetime | None
    """The start of the unbroken run of earlier results with this build, if there are any."""
    was_rebuilt: bool


class Suspect(OfSeries):
    job_number: int
    caveats: list[dict[str, Any]]


def suspects(tx: Transaction, sweep: str) -> Sequence[Suspect]:
    query = (
        select_as(Suspect, results, series, device=devices.c.name)
        .select_from(results.join(series).outerjoin(devices))
        .where(results.c.sweep == sweep, results.c.validity == "suspect", *_STANDING)
    )
    return fetch(tx, query.order_by(results.c.job_number, results.c.id)).all()


class Missed(OfSeries):
    job_number: int
    gate: str
    budgets: list[dict[str, Any]]


def missed_budgets(tx: Transaction, sweep: str) -> Sequence[Missed]:
    """Those that are surely over come first."""
    query = (
        select_as(Missed, results, series, device=devices.c.name)
        .select_from(results.join(series).outerjoin(devices))
        .where(results.c.sweep == sweep, results.c.gate != "pass", *_STANDING)
    )
    return fetch(tx, query.order_by(results.c.gate, results.c.job_number, results.c.id)).all()


def gate_counts(tx: Transaction, sweeps: Sequence[str]) -> Counter[tuple[str | None, str]]:
    """How many results each of these sweeps has with each gate."""
    query = select(results.c.sweep, results.c.gate, func.count()).group_by(results.c.sweep, results.c.gate)
    rows = tx.execute(query.where(results.c.sweep.in_(sweeps), results.c.gate.is_not(None), *_STANDING))
    return Counter({(sweep, gate): count for sweep, gate, count in rows})


def builds(tx: Transaction, sweep: str) -> list[Build]:
    """Each model and runtime library that the sweep measured, as the oldest of its series has known it."""
    query = (
        select(
            *results.c["series_id", "ordered_at", "model_source", "model_sha256"],
            _LIBRARY.label("library_sha256"),
            series.c.params["runtime_library"].as_string().label("library"),
        )
        .join_from(results, series)
        .where(results.c.sweep == sweep, *_STANDING)
    )
    found: dict[tuple[str, str], Build] = {}
    for row in tx.execute(query.order_by(results.c.series_id)).all():
        for source, column, sha256 in (
            (row.model_source, results.c.model_sha256, row.model_sha256),
            (row.library, _LIBRARY, row.library_sha256),
        ):
            if source and sha256 and (source, sha256) not in found:
                found[source, sha256] = Build(
                    source, *_past_of(tx, sweep, row.series_id, row.ordered_at, column, sha256)
                )
    return list(found.values())


def _past_of(
    tx: Transaction, sweep: str, series_id: int, until: datetime, column: ColumnElement[str], sha256: str
) -> tuple[datetime | None, bool]:
    earlier = [
        results.c.series_id == series_id,
        results.c.ordered_at < until,
        results.c.sweep.is_distinct_from(sweep),
        results.c.purpose == "user",
    ]
    replaced_at = tx.scalar(select(func.max(results.c.ordered_at)).where(*earlier, column != sha256))
    if replaced_at:
        earlier.append(results.c.ordered_at > replaced_at)
    first = tx.scalar(select(func.min(results.c.ordered_at)).where(*earlier, column == sha256))
    return first, replaced_at is not None
