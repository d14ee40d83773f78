"""Opens the lab that a command talks to."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchfleet.lab.session import LabSession
    from benchfleet_contract.cases import Case


def lab_session(first_case: "Case | None" = None) -> AbstractContextManager["LabSession"]:
    from benchfleet.lab.session import open_lab
    from benchfleet_contract.settings import Settings

    return open_lab(Settings(), first_case)
