"""Which stored files a worker may fetch, and which a model may name."""

from functools import lru_cache
from pathlib import Path

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.sources.external_data import stray_location
from benchfleet.store import live_attempts
from benchfleet_contract.errors import AccessError, InputError
from benchfleet_contract.sweeps import SweepRequest


def file_for(coordinator: Coordinator, caller: Caller, sha256: str) -> Path:
    if caller.role != "admin":
        with coordinator.database.read() as tx:
            if not live_attempts.need_file(tx, caller.token_id, sha256):
                raise AccessError("No attempt that this worker holds needs this file.")
    return coordinator.blobs.path(sha256)


def check_external_data(coordinator: Coordinator, request: SweepRequest) -> None:
    """Not every client checks, and a sweep may ask for an ONNX Runtime too old to."""
    sides = [side for placed in request.cases for side in (placed.case, placed.case.against) if side]
    for model in {side.model for side in sides if side.runtime.startswith("onnxruntime")}:
        for file in model.files:
            is_stored_entry = file.name == model.entry and coordinator.blobs.size(file.sha256) is not None
            if is_stored_entry and (location := _stray_in(coordinator.blobs.path(file.sha256))) is not None:
                raise InputError(f"{model.source} keeps external data outside its folder, in {location!r}")


# A blob's content never changes.
_stray_in = lru_cache(maxsize=1024)(stray_location)
