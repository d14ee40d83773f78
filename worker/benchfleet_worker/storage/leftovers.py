"""Ending the programs that a killed or frozen worker left on this host. Each inherits its worker's mark."""

import os
import secrets
import signal
import time
from contextlib import suppress
from pathlib import Path

from benchfleet_worker.faults import LabFault

MARK_VARIABLE = "BENCHFLEET_STARTED_BY"
MARK = secrets.token_hex(8)
_END_WITHIN_S = 10.0


def end_marked(mark: str, account: int) -> None:
    """Only the programs of the account that gave the mark, so that none can have another's ended."""
    deadline = time.monotonic() + _END_WITHIN_S
    while found := _marked(mark, account):
        if time.monotonic() > deadline:
            raise LabFault(f"Process {found[0]}, which a killed worker left on this host, will not die")
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                # The whole group, since Chromium's children write over their variables.
                if (group := os.getpgid(pid)) != os.getpgrp():
                    os.killpg(group, signal.SIGKILL)
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.02)


def _marked(mark: str, account: int) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # Gone, or another account's.
            variables = (process / "environ").read_bytes().split(b"\0")
            if f"{MARK_VARIABLE}={mark}".encode() in variables and account in (0, process.stat().st_uid):
                found.append(int(process.name))
    return [pid for pid in found if pid != os.getpid()]
