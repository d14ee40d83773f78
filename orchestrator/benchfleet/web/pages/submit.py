"""Submitting a model or a sweep file from the dashboard."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from benchfleet.api.app import status_of
from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.access import Caller
from benchfleet.web import uploads
from benchfleet.web.access import Viewer, actor
from benchfleet.web.rendering import page
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.redaction import public_address
from benchfleet_contract.runtimes import RUNTIMES

router = APIRouter()
_OPTIONS = (
    "name",
    "devices",
    "runtime",
    "backend",
    "threads",
    "batch_size",
    "iterations",
    "reference",
    "inputs",
)


@router.get("/submit")
def submit_form(request: Request, _: Viewer) -> Response:
    return _form(request, request.query_params)


@router.post("/submit")
async def submit(request: Request, lab: Lab, caller: Annotated[Caller, Depends(actor("submit"))]) -> Response:
    form = await request.form()
    typed = {key: value.strip() for key, value in form.items() if isinstance(value, str) and value.strip()}
    main, others = (
        [
            (each.filename, each.file)
            for each in form.getlist(key)
            if isinstance(each, UploadFile) and each.filename
        ]
        for key in ("file", "files")
    )
    options = {key: [typed[key]] for key in _OPTIONS if key in typed}
    for key in typed.keys() & {"options", "budgets"}:
        options[key] = [line.strip() for line in typed[key].splitlines() if line.strip()]
    try:
        target = _target([name for name, _ in main], typed.get("address"))
        sweep = await run_in_threadpool(
            uploads.submit,
            lab,
            caller,
            target,
            main + others,
            options,
            typed.get("form_id"),
            typed.get("project"),
        )
    except BenchfleetError as error:
        return _form(request, typed, status_of(error), str(error))
    finally:
        await form.close()
    return RedirectResponse(f"/sweeps/{sweep.id}", 303)


def _form(request: Request, typed: Mapping[str, str], status: int = 200, problem: str = "") -> Response:
    if public_address(address := typed.get("address", "")) != address:
        typed = {**typed, "address": ""}  # Its public part alone might be another file.
    return page(
        request,
        "submit.html",
        status,
        typed=typed,
        problem=problem,
        form_id=token_hex(16),
        runtimes=RUNTIMES.working(),
    )


def _target(names: list[str], address: str | None) -> str:
    if len(names) + bool(address) != 1:
        raise InputError("Give one of these: a model or sweep file, or an address.")
    if address and "://" not in address:
        raise InputError("An address starts with https:// or hf://.")
    return address or names[0]
