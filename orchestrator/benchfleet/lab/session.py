"""A command's use of its lab. Once an embedded one's worker has started, it stays to the command's end."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from benchfleet.client import Client
from benchfleet.connection import Lab
from benchfleet.lab.finding import EmbeddedLab, head_start, served_lab
from benchfleet_contract.cases import Case
from benchfleet_contract.settings import Settings


class LabSession:
    def __init__(self, lab: Lab, held: ExitStack) -> None:
        self._lab, self._held = lab, held
        self.client = held.enter_context(Client(lab))
        self.embedded = lab.embedded

    def start_worker(self) -> None:
        self._held.enter_context(self._lab.working())


@contextmanager
def open_lab(settings: Settings, first_case: Case | None = None) -> Iterator[LabSession]:
    if not (lab := served_lab(settings)):
        warmed = head_start(settings, first_case)
        # What these imports make all stays, so collecting among them only takes time.
        gc.disable()
        import_module("benchfleet.lab.assembly")
        gc.freeze()
        gc.enable()
        lab = EmbeddedLab.join(settings, warmed)
    with ExitStack() as held:
        yield LabSession(lab, held)
