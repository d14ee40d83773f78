"""Sending a file's results to a coordinator."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import to_json

from benchfleet.connection import Connection
from benchfleet.transfer.files import ResultFile
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import (
    MAX_BATCH_ROWS,
    MAX_BATCH_SAMPLES,
    SAMPLES_PER_OPERATOR,
    ImportSummary,
    LabMetadata,
    Receipt,
)

_JSON = {"Content-Type": "application/json"}


def send_file(
    connection: Connection, file: ResultFile, on_unread: Callable[[Unread], None] | None
) -> ImportSummary:
    receipt, origin = Receipt(import_id=None, added=0), file.origin()
    added = completed = sent = unread = tool_errors = 0
    notes: list[str | None] = []

    def send(results: list[dict[str, Any]]) -> Receipt:
        batch = {
            "import_id": receipt.import_id,
            "projects": receipt.projects,
            "file": file.shown_as,
            "tool": file.tool,
            "project": file.options.project,
            "restoring": file.restoring,
            "origin": origin,
            "more": bool(results),
            "results": results,
        }
        return connection.one(Receipt, "POST", "/imports", content=to_json(batch), headers=_JSON)

    try:
        for part in _batched(file):
            if isinstance(part, Unread):
                tool_errors += part.tool_error
                unread += not (part.tool_error or part.is_note)
                if on_unread:
                    on_unread(part)
            elif isinstance(part, LabMetadata):
                connection.send(
                    "POST", "/imports/surroundings", json=part.model_dump(mode="json", exclude={"schedules"})
                )
                for schedule in part.schedules:
                    notes.append(
                        connection.send(
                            "POST", "/imports/schedule", json=schedule.model_dump(mode="json")
                        ).json()
                    )
            else:
                receipt = send(part)
                added += receipt.added
                completed += receipt.completed
                sent += len(part)
        if receipt.import_id:
            send([])
    except InputError as error:
        if not added:
            raise
        kept = f"{added} earlier results are stored, as import {receipt.import_id}"
        raise InputError(f"{str(error).removesuffix('.')}. {kept}.") from None
    return ImportSummary(
        id=receipt.import_id if added else None,
        file=file.shown_as,
        tool=file.tool or "",
        added=added,
        known=sent - added,
        unread=unread,
        tool_errors=tool_errors,
        completed=completed,
        elsewhere=receipt.elsewhere,
        notes=list(filter(None, notes)),
    )


def _batched(file: ResultFile) -> Iterator[list[dict[str, Any]] | Unread | LabMetadata]:
    batch: list[dict[str, Any]] = []
    samples = 0
    for item in file:
        if isinstance(item, dict):
            batch.append(item)
            samples += len(item.get("samples_ms", ())) + len(item.get("warmup_ms", ()))
            samples += sum(map(len, (item.get("metric_samples") or {}).values()))
            samples += len(item.get("profile") or ()) * SAMPLES_PER_OPERATOR
        # Alerts name results, so those must be stored first.
        if batch and (
            isinstance(item, LabMetadata) or len(batch) == MAX_BATCH_ROWS or samples > MAX_BATCH_SAMPLES
        ):
            yield batch
            batch, samples = [], 0
        if not isinstance(item, dict):
            yield item
    if batch:
        yield batch
