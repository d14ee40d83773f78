"""Imports and exports."""

from pydantic_core import to_json

from benchfleet.analysis.verdicts import verdicts_on
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.devices.retiring import restore_devices
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.store import (
    carried_alerts,
    exports,
    imported_devices,
    imported_files,
    imports,
    replacements,
    results,
    thresholds,
)
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.analysis.statistics import Statistics, summarise
from benchfleet_contract.batches import Batch
from benchfleet_contract.entries import Entries
from benchfleet_contract.errors import InputError
from benchfleet_contract.redaction import public_address, redact_identity
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.transfer import CarriedAlert, LabMetadata, ListedImport, Receipt

_NO_STATISTICS = (None,) * len(Statistics._fields)
_MAY_HOLD_ADDRESSES = ("model_source", "name", "params", "environment")


def store_batch(coordinator: Coordinator, batch: Batch, by: str, token_id: int | None = None) -> Receipt:
    """Add the results that the database lacks, in one short transaction."""
    entries = _distinct(batch.entries)
    _redact(entries)
    _add_statistics(entries)
    if "unknown" in entries["validity"]:
        entries["validity"], entries["caveats"] = zip(*verdicts_on(entries), strict=True)
    project = batch.project or by
    # The last batch makes the others durable. Until then, a rerun adds what a power cut took.
    with coordinator.database.write(durable=not (batch.import_id and batch.more), bulk=True) as tx:
        lineage = _place(tx, batch, by, entries)
        stored = imports.holding(tx, entries["id"])
        row_ids = {row.uid: row.id for row in stored}
        new = entries.where(uid not in row_ids for uid in entries["id"])
        # An export's results are each in their own project, unless one is asked for.
        located = [] if batch.restoring and not batch.project else stored
        projects = {*batch.projects, *(row.project for row in located)}
        import_id = batch.import_id or imports.interrupted(
            tx, {row.brought for row in stored if row.brought}, by
        )
        if new and projects and project not in projects and not (import_id or batch.restoring):
            raise InputError(
                f"some of its results are already in the project {', '.join(sorted(projects))}. Add the rest "
                f"there with --project, or first move them to {project} with `benchfleet series move`."
            )
        own = {row.uid for row in stored if batch.restoring or row.project == project}
        known = entries.where(
            uid in own and (batch.restoring or metrics) for uid, metrics in entries.each("id", "metrics")
        )
        completed = results.complete(tx, known, row_ids) if known else 0
        if new:
            record = (
                imports.get(tx, import_id)
                if import_id
                else imports.begin(tx, batch, by, coordinator.now(), lineage, token_id)
            )
            import_id = record.uid
            imports.attribute(tx, new, batch, by)
            mentions = list(new.each("device_key", "device"))
            device_ids = imported_devices.resolve(tx, dict.fromkeys(mentions))
            brought = {"restored_by" if batch.restoring else "import_id": import_id}
            placed_on = replacements.follow(tx, new, [device_ids[each] for each in mentions])
            results.add_entries(tx, new, placed_on, record.imported_at, **brought)
        if import_id:
            imports.count_in(tx, import_id, len(new), more=batch.more)
    return Receipt(
        import_id=import_id,
        added=len(new),
        completed=completed,
        projects=sorted(projects),
        elsewhere=sorted(projects - {project}),
    )


def _distinct(entries: Entries) -> Entries:
    """The first of each id."""
    first: dict[str, int] = {}
    return entries.where(first.setdefault(uid, place) == place for place, uid in enumerate(entries["id"]))


def _place(tx: Transaction, batch: Batch, by: str, entries: Entries) -> str | None:
    """Make the undated ones' ids the file's own. Returns the file's lineage."""
    origin, project = batch.origin, batch.project or by
    if origin is None or not entries:
        return None
    undated = [uid for uid, at in entries.each("id", "measured_at") if at is None]
    lineages = imported_files.lineages(tx, batch.file, origin, project, by)
    # A single figure is too little to know a file by.
    alone = len(undated) == len(entries) == 1 and not (batch.import_id or batch.projects)
    if alone and imported_files.is_next_in_line(tx, batch.file, origin, by):
        lineages = {content_key(origin.content, batch.file)}
    if not lineages:
        # No hash was kept of such a file, so under a new name it is known by having all its results stored.
        unrecorded = undated and len(results.stored_as(tx, entries["id"])) == len(entries)
        lineages = {imported_files.UNRECORDED if unrecorded else origin.content}
    if undated:
        imported_files.remember(tx, origin, project, by, lineages)
    first, *others = sorted(lineages)
    ids = {each: imported_files.result_id(each, first) for each in undated}
    for other in others:
        candidates = {imported_files.result_id(each, other): each for each in undated}
        ids |= {candidates[uid]: uid for uid in results.stored_as(tx, candidates)}
    if ids:
        entries["id"] = [ids.get(uid, uid) for uid in entries["id"]]
    return first or None


def _redact(entries: Entries) -> None:
    """An old export holds signed addresses whole. Its ids stay, so importing it again adds nothing."""
    if b"://" not in to_json([entries.columns.get(name) for name in _MAY_HOLD_ADDRESSES]):
        return
    sources = entries["model_source"]
    entries["model_source"] = [source and public_address(source) for source in sources]
    for name in ("name", "params"):
        entries[name] = list(map(redact_identity, entries[name], sources))
    entries["environment"] = list(map(redact_identity, entries["environment"]))


def _add_statistics(entries: Entries) -> None:
    """Those that each lacks. What the report itself says is kept."""
    worked_out = [
        summarise(samples) if samples and None in given else _NO_STATISTICS
        for samples, given in zip(entries["samples_ms"], entries.each(*Statistics._fields), strict=True)
    ]
    for name, values in zip(Statistics._fields, zip(*worked_out, strict=True), strict=False):
        if name not in entries.columns:
            entries[name] = values
        elif None in entries[name]:
            entries[name] = [
                new if own is None else own for own, new in zip(entries[name], values, strict=True)
            ]


def restore_lab_metadata(coordinator: Coordinator, caller: Caller, carried: LabMetadata) -> None:
    """Devices are an admin's to name, label and drain. Anyone else's results get history-only ones."""
    with coordinator.database.write() as tx:
        if caller.role == "admin" and carried.devices:
            restore_devices(tx, carried.devices, caller.name, coordinator.now())
        imports.restore(tx, carried.imports)
        carried_alerts.restore_thresholds(tx, carried.thresholds, coordinator.now())
        carried_alerts.restore(tx, carried.alerts, coordinator.now())


def list_imports(coordinator: Coordinator, page: PageRequest) -> Page[ListedImport]:
    with coordinator.database.read() as tx:
        return imports.listing(tx, page)


def export_lab_metadata(coordinator: Coordinator) -> LabMetadata:
    with coordinator.database.read() as tx:
        return LabMetadata(
            devices=imported_devices.carried(tx),
            imports=imports.of_reports(tx),
            thresholds=thresholds.listing(tx),
        )


def export_results(coordinator: Coordinator, query: ResultQuery, page: PageRequest) -> Page[bytes]:
    if query.latest:
        raise InputError(
            "An export can't keep only the latest. `results --latest --samples` can, and imports too."
        )
    with coordinator.database.read() as tx:
        return exports.page_of_results(tx, query, selected_ids(tx, query.device, coordinator.now()), page)


def export_alerts(coordinator: Coordinator, page: PageRequest) -> Page[CarriedAlert]:
    with coordinator.database.read() as tx:
        return carried_alerts.listing(tx, page)
