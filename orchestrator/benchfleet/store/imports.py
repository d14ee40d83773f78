"""The record of imports."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import to_json
from sqlalchemy import ColumnElement, func, insert, or_, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key, random_id
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import Row, fetch, fetch_light, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import imports, results, series
from benchfleet.store.tables.imports import ImportRow
from benchfleet_contract.base import Scalar
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.entries import Entries
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.transfer import OWN_TOOL, Import, ListedImport

if TYPE_CHECKING:
    from benchfleet_contract.batches import Batch

_LONGEST_IMPORT = timedelta(hours=6)


class _Carried(NamedTuple):
    project: str | None
    submitter: str | None
    series: str | None
    import_id: str | None
    sweep: str | None
    name: str
    runtime: str | None
    backend: str | None
    params: dict[str, Scalar]
    device: str | None
    device_key: str | None
    labels: dict[str, str]


class HeldResult(Row):
    uid: str
    id: int
    name: str
    project: str
    brought: str | None
    """The import that brought it here."""


BROUGHT = func.coalesce(results.c.restored_by, results.c.import_id)
HELD = select_as(HeldResult, results, series, brought=BROUGHT).join_from(results, series)


def begin(
    tx: Transaction, batch: "Batch", by: str, now: datetime, lineage: str | None, token_id: int | None
) -> ImportRow:
    row = {
        "uid": random_id(9),
        "file": batch.file,
        "tool": batch.tool,
        "project": batch.project or by,
        "imported_by": by,
        "token_id": token_id,
        "imported_at": now,
        "added": 0,
        "content": batch.origin and batch.origin.content,
        "lineage": lineage,
    }
    begun: ImportRow = fetch(tx, insert(imports).returning(imports), row).one()
    return begun


def holding(tx: Transaction, result_uids: Collection[str]) -> Sequence[HeldResult]:
    """Those of these results that are stored."""
    return fetch_light(tx, HELD.where(among(tx, results.c.uid, result_uids)))


def interrupted(tx: Transaction, uids: Collection[str], by: str) -> str | None:
    """The newest of these imports that is this person's, and never got its last batch."""
    found = select(imports.c.uid).where(
        imports.c.uid.in_(uids), imports.c.unfinished, imports.c.imported_by == by
    )
    return next(iter(tx.scalars(found.order_by(imports.c.id.desc()).limit(1))), None)


def get(tx: Transaction, uid: str) -> ImportRow:
    found = fetch(tx, select_as(ImportRow, imports).where(imports.c.uid == uid)).first()
    if found is None:
        raise NotFoundError(f"There is no import {uid!r}. `benchfleet imports` lists them.")
    return found


def count_in(tx: Transaction, uid: str, added: int, *, more: bool) -> None:
    tx.execute(
        update(imports).where(imports.c.uid == uid).values(added=imports.c.added + added, unfinished=more)
    )


def progress(tx: Transaction) -> int | None:
    """How many results the imports that await more batches have added, if there are any."""
    added: int | None = tx.scalar(select(func.sum(imports.c.added)).where(imports.c.unfinished))
    return added


def export_arriving_since(tx: Transaction, now: datetime) -> datetime | None:
    """Its alerts follow its results. An import that was cut off stops counting after a while."""
    arriving = imports.c.unfinished, imports.c.tool == OWN_TOOL, imports.c.imported_at > now - _LONGEST_IMPORT
    since: datetime | None = tx.scalar(select(func.min(imports.c.imported_at)).where(*arriving))
    return since


def brought_by(uid: str) -> ColumnElement[bool]:
    return or_(results.c.import_id == uid, results.c.restored_by == uid)


def listing(tx: Transaction, page: PageRequest) -> Page[ListedImport]:
    found = fetch_page(
        tx, select_as(ImportRow, imports), [imports.c.imported_at, imports.c.id], page, descending=True
    )
    excluded = select(func.count()).where(results.c.excluded)
    listed = [
        ListedImport(**_public(row).model_dump(), excluded=tx.scalar(excluded.where(brought_by(row.uid))))
        for row in found.items
    ]
    return Page(listed, found.next_cursor)


def of_reports(tx: Transaction) -> list[Import]:
    """Those that some result names as its `import_id`."""
    named = select(results.c.id).where(results.c.import_id == imports.c.uid).exists()
    return [
        _public(row) for row in fetch(tx, select_as(ImportRow, imports).where(named).order_by(imports.c.id))
    ]


def restore(tx: Transaction, carried: Sequence[Import]) -> None:
    for each in carried:
        if tx.scalar(select(imports.c.id).where(imports.c.uid == each.id)) is None:
            row = {**each.model_dump(exclude={"id"}), "project": each.project or each.imported_by}
            tx.execute(insert(imports), {"uid": each.id, **row})


def _public(row: ImportRow) -> Import:
    return Import.model_validate({**row._asdict(), "id": row.uid})


def attribute(tx: Transaction, entries: Entries, batch: "Batch", by: str) -> None:
    """Results from another database keep what they had there. Any others are the importer's."""
    if not batch.restoring:
        entries.fill(project=batch.project or by, submitter=by, series=None, device_labels=None)
        return
    if not batch.project and all(entries["project"]) and all(entries["submitter"]):
        return
    named = imports.c.uid.in_({*entries["import_id"]})
    importers = {row.uid: row.imported_by for row in tx.execute(select(imports).where(named))}
    restored = [
        _restored(each, batch.project, importers.get(each.import_id, by))
        for each in map(_Carried._make, entries.each(*_Carried._fields))
    ]
    columns = zip(*restored, strict=True)
    entries["project"], entries["submitter"], entries["series"], entries["params"] = columns


def _restored(
    entry: _Carried, project: str | None, submitter: str
) -> tuple[str, str, str | None, dict[str, Scalar]]:
    """A file from before there were projects gets what the migration gives, as far as it can tell."""
    submitter = entry.submitter or submitter
    had = entry.project or (entry.sweep and entry.labels.get("schedule", "")[:200]) or submitter
    series = entry.series
    if series is None and entry.project is None and (entry.device_key or not entry.device):
        shown = (entry.name, entry.runtime, entry.backend, entry.params, entry.device_key)
        series = _series_id(to_json([*shown, entry.labels.get("branch")]))
    if project not in (None, had):
        series = None
    params = entry.params
    if entry.project is None and entry.sweep and entry.runtime != PYTHON:
        name = params.get("command") if entry.runtime == COMMAND else entry.name
        params = {key: value for key, value in params.items() if (key, value) != ("model", name)}
    return project or had, submitter, series, params


@lru_cache(256)
def _series_id(identity: bytes) -> str:
    return content_key(*json.loads(identity))[:16]
