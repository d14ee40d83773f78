"""Listing, renaming and moving series."""

from collections.abc import Mapping, Sequence
from functools import partial

from benchfleet.coordinator import alerts
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.corrections import shared
from benchfleet.coordinator.permissions import require_own
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.store import ownership, pooling, series_edits, series_jobs
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.rows import fetch
from benchfleet.store.series_identity import canonical
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.edits import Move, Renaming, Series, SeriesCount, SeriesQuery
from benchfleet_contract.errors import InputError, NotFoundError


def list_series(coordinator: Coordinator, query: SeriesQuery, page: PageRequest) -> Page[Series]:
    with coordinator.database.read() as tx:
        return series_edits.listing(tx, query, selected_ids(tx, query.device, coordinator.now()), page)


def count_by_name(coordinator: Coordinator, query: SeriesQuery) -> dict[str, int]:
    with coordinator.database.read() as tx:
        return series_edits.count_by_name(tx, query, selected_ids(tx, query.device, coordinator.now()))


def rename(coordinator: Coordinator, caller: Caller, asked: Renaming) -> SeriesCount:
    changes, old = {"name": _plain(asked.new)}, canonical(asked.old)
    with coordinator.database.read() as tx:
        chosen = _whole_series(coordinator, tx, asked.where, old)
    return _repoint(coordinator, caller, chosen, changes, "rename", old, asked.reason)


def move(coordinator: Coordinator, caller: Caller, asked: Move) -> SeriesCount:
    changes = {"project": _plain(asked.to)}
    with coordinator.database.read() as tx:
        chosen = _whole_series(coordinator, tx, asked.where, None)
    projects = sorted({row.project for row in chosen} - {changes["project"]})
    if len(projects) > 1 and asked.where == SeriesQuery():
        raise InputError("That would merge every project into one. Give a filter, such as --project.")
    return _repoint(coordinator, caller, chosen, changes, "move", ", ".join(projects), asked.reason)


def _plain(name: str) -> str:
    if name != name.strip():
        raise InputError(f"The name {name!r} begins or ends with a space.")
    return str(canonical(name))


def _whole_series(
    coordinator: Coordinator, tx: Transaction, query: SeriesQuery, name: str | None
) -> Sequence[SeriesRow]:
    device_ids = selected_ids(tx, query.device, coordinator.now(), to_change=True)
    found = series_edits.matching(tx, query, device_ids)
    rows = [row for row in fetch(tx, found) if name in (None, row.name)]
    if not rows:
        named = "" if name is None else f" named {name!r}"
        raise NotFoundError(f"No series{named} matches. `benchfleet series` lists them.")
    if series_edits.tells_results_apart(query):
        ids = [row.id for row in rows]
        matched, held = (
            series_edits.count_matches(tx, query, ids),
            series_edits.contents(tx, ids, query.every_try),
        )
        for row in rows:
            if matched[row.id] < held[row.id]["results"]:
                raise InputError(
                    f"A series changes as a whole, and the filters match only {matched[row.id]} of the "
                    f"{held[row.id]['results']} results of {row.name} (series {row.uid})."
                )
    return rows


def _repoint(
    coordinator: Coordinator,
    caller: Caller,
    chosen: Sequence[SeriesRow],
    changes: Mapping[str, str],
    action: str,
    old: str,
    reason: str | None,
) -> SeriesCount:
    ((field, new),) = changes.items()
    chosen = [row for row in chosen if getattr(row, field) != new]
    if not chosen:
        return SeriesCount(series=0, merged=0, results=0)
    with coordinator.database.read() as tx:
        require_own(
            tx, caller, series_edits.affected(tx, chosen, **changes), f"{action} or merge their series"
        )
        held = series_edits.contents(tx, [row.id for row in chosen], every_try=False)
        allowed = [] if caller.role == "admin" else [ownership.of_sweep(caller.token_id)]
        job_ids = series_jobs.following(tx, chosen, changes, *allowed)
        values = {new, *(getattr(row, field) for row in chosen)}
        keep_company = len(values) == 2 and series_edits.count_with(tx, field, values) == len(chosen)
    results = sum(each["results"] for each in held.values())
    subject = f"{old} to {new} ({shared.listed('series', [row.uid for row in chosen])})"
    shared.record(coordinator, caller, action, subject, reason)
    # Jobs first, or one that ended meanwhile would start the old series again.
    shared.in_turns(coordinator, shared.parts(job_ids), partial(series_jobs.change, changes=changes))
    merged = series_edits.repoint_in_turns(coordinator.database, [row.id for row in chosen], **changes)
    if not keep_company:  # Series are pooled by name and by project.
        with coordinator.database.write() as tx:
            pooling.mark_whole(tx, len(chosen))
    alerts.refresh_before_reply(coordinator)
    return SeriesCount(series=len(chosen), merged=merged, results=results)
