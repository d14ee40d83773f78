"""A command's use of its lab. Once an embedded one's worker has started, it stays to the command's end."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from pydantic import BaseModel

from benchfleet.connection import Lab
from benchfleet.lab.finding import EmbeddedLab, head_start, served_lab
from benchfleet_contract.cases import Case
from benchfleet_contract.settings import Settings

if TYPE_CHECKING:
    from benchfleet.client import Client


class LabSession:
    def __init__(self, lab: Lab, client: "Client") -> None:
        self._lab, self.client, self.embedded = lab, client, lab.embedded

    def start_worker(self) -> None:
        with self._lab.working():
            pass


@contextmanager
def open_lab(settings: Settings, first_case: Case | None = None) -> Iterator[LabSession]:
    if not (lab := served_lab(settings)):
        warmed = head_start(settings, first_case)
        _import_embedded_lab()
        lab = EmbeddedLab.join(settings, warmed)
        lab.keeps_worker = True
    from benchfleet.client import Client

    with Client(lab) as client:
        yield LabSession(lab, client)


def _import_embedded_lab() -> None:
    # What these imports make all stays, so collecting among them only takes time.
    gc.disable()
    # FastAPI's models of OpenAPI take longer to build than all the rest of it, and no command uses them.
    BaseModel.model_config["defer_build"] = True
    try:
        import_module("fastapi")
    finally:
        del BaseModel.model_config["defer_build"]
    for name in ("benchfleet.client", "benchfleet.lab.assembly"):
        import_module(name)
    gc.freeze()
    gc.enable()
