"""A clock that nobody sets, and that runs on while the host is suspended."""

import secrets
import time
from functools import cache
from pathlib import Path

_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime_s() -> float:
    return time.clock_gettime(_CLOCK)


@cache
def boot_id() -> str:
    """Readings of `uptime_s` can be compared if this was the same for both."""
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().strip() if path.exists() else secrets.token_hex(8)
