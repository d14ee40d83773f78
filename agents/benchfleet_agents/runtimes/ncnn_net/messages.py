"""ncnn returns a bare status, and gives the reason on standard error."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable

from benchfleet_agents.runtimes.base import AgentError


def checked(call: Callable[[], int], failure: str) -> None:
    """Raise `failure` with ncnn's own words unless the call returns 0. They reach the log either way."""
    with tempfile.TemporaryFile() as capture:
        log = os.dup(2)
        os.dup2(capture.fileno(), 2)
        try:
            status = call()
        finally:
            os.dup2(log, 2)
            os.close(log)
        capture.seek(0)
        words = capture.read().decode(errors="replace")
    sys.stderr.write(words)
    if status != 0:
        reason = "; ".join(words.strip().splitlines()[-3:])[-500:]
        raise AgentError(f"{failure}: {reason or f'it returned {status}'}")
