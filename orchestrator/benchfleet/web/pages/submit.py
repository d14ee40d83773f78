"""Submitting a model or a sweep file from the dashboard."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from secrets import token_hex
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from benchfleet.api.app import status_of
from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.devices import fleet
from benchfleet.coordinator.queue import submissions
from benchfleet.coordinator.queue.drafts import Needs
from benchfleet.store.identifiers import content_key
from benchfleet.web import uploads
from benchfleet.web.access import Viewer, actor
from benchfleet.web.listings import see
from benchfleet.web.rendering import page
from benchfleet.web.submit_form import LABELS, FieldError, blaming, options_of
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.redaction import public_address
from benchfleet_contract.runtimes import RUNTIMES, files_of_folder_models
from benchfleet_contract.sweeps import Sweep

router = APIRouter()


@router.get("/submit")
def submit_form(request: Request, lab: Lab, _: Viewer) -> Response:
    return _form(request, lab, request.query_params, request.query_params.getlist("device"))


@router.post("/submit")
async def submit(request: Request, lab: Lab, caller: Annotated[Caller, Depends(actor("submit"))]) -> Response:
    form = await request.form()
    typed = {key: value.strip() for key, value in form.items() if isinstance(value, str) and value.strip()}
    ticked = [name for name in form.getlist("device") if isinstance(name, str)]
    try:
        sweep = await run_in_threadpool(_submit, lab, caller, form, typed, ticked)
    except BenchfleetError as error:
        return await run_in_threadpool(_form, request, lab, typed, ticked, error)
    finally:
        await form.close()
    return see(f"/sweeps/{sweep.id}")


def _submit(
    lab: Coordinator, caller: Caller, form: FormData, typed: Mapping[str, str], ticked: Sequence[str]
) -> Sweep:
    main, others, folder = (_uploaded(form, key) for key in ("file", "files", "folder"))
    with blaming("file", typed):
        main = [(PurePosixPath(uploads.checked_name(name)).name, content) for name, content in main]
    source, target = _target([name for name, _ in main], [name for name, _ in folder], typed.get("address"))
    options = options_of(typed, ticked)
    with blaming(source, typed):
        sweep = uploads.read_sweep(lab, caller, target, main + others + folder, options)
    with blaming("project", typed):
        sweep = sweep.in_project(typed.get("project"))
    with blaming("budgets" if "budgets" in typed else source, typed), lab.database.read() as tx:
        Needs(sweep).check_budgets(tx)
    if form_id := typed.get("form_id"):  # A form that is sent twice unchanged makes one sweep.
        sweep = sweep.model_copy(update={"request_id": content_key(form_id, sweep.model_dump(mode="json"))})
    with blaming("", typed):
        return submissions.submit(lab, caller, sweep)


def _uploaded(form: FormData, key: str) -> list[tuple[str, BinaryIO]]:
    return [
        (each.filename, each.file)
        for each in form.getlist(key)
        if isinstance(each, UploadFile) and each.filename
    ]


def _target(names: Sequence[str], in_folder: Sequence[str], address: str | None) -> tuple[str, str]:
    """The field that says what to run, and what it says."""
    if address and names:
        raise FieldError("address", "Give one of these, not both: a file, or an address.")
    if address and "://" not in address:
        raise FieldError(
            "address",
            f"An address starts with https:// or hf://. For a file of yours, use “{LABELS['file']}”.",
        )
    if address:
        return "address", address
    models = [name for name in in_folder if name.partition("/")[2] in files_of_folder_models()]
    if len(names or models) != 1:
        raise FieldError(
            "file", "Give one of these: a model or sweep file, a language model's folder, or an address."
        )
    return ("file", names[0]) if names else ("folder", models[0].partition("/")[0])


def _form(
    request: Request,
    lab: Coordinator,
    typed: Mapping[str, str],
    ticked: Sequence[str],
    error: BenchfleetError | None = None,
) -> Response:
    if public_address(address := typed.get("address", "")) != address:
        typed = {**typed, "address": ""}  # Its public part alone might be another file.
    return page(
        request,
        "submit.html",
        status_of(error) if error else 200,
        labels=LABELS,
        typed=typed,
        ticked=ticked,
        devices=fleet.list_devices(lab, []),
        problem=error and str(error),
        at_fault=error.field if isinstance(error, FieldError) else "",
        form_id=token_hex(16),
        runtimes=RUNTIMES.working(),
    )
