"""Sending a file's results to a coordinator."""

from collections.abc import Callable

from pydantic_core import to_json

from benchfleet.connection import Connection
from benchfleet.transfer.batches import Results, batches
from benchfleet.transfer.files import ResultFile
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import (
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

    def send(results: Results) -> Receipt:
        batch = {
            "import_id": receipt.import_id,
            "projects": receipt.projects,
            "file": file.shown_as,
            "tool": file.tool,
            "project": file.options.project,
            "restoring": file.restoring,
            "origin": origin,
            "more": results.rows > 0,
        }
        body = b'%b,"columns":%b}' % (to_json(batch).removesuffix(b"}"), results.as_json)
        return connection.one(Receipt, "POST", "/imports", content=body, headers=_JSON)

    parts = batches(file)
    try:
        for part in parts:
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
                sent += part.rows
        if receipt.import_id:
            send(Results(b"{}", 0))
    except InputError as error:
        if not added:
            raise
        kept = f"{added} earlier results are stored, as import {receipt.import_id}"
        raise InputError(f"{str(error).removesuffix('.')}. {kept}.") from None
    finally:
        parts.close()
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
