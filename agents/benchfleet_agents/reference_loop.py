"""Sensing whether the core's other hardware thread is at work, which a virtual machine is not told."""

from __future__ import annotations

import time
from binascii import crc_hqx
from collections.abc import Callable
from pathlib import Path

_ADDITIONS, _CHAIN = 300, bytes(3000)
_TRIES = 3  # The first finds its caches cold, and an interrupt may fall on another.


def _is_virtual() -> bool:
    """Only x86 has the flag. On real hardware a rival shows as load, and cores of two kinds would mislead."""
    try:
        with Path("/proc/cpuinfo").open("rb") as cpus:
            return b" hypervisor" in cpus.read(4096)
    except OSError:
        return False


IS_USEFUL = _is_virtual()


def reading() -> float:
    """The time of work that fills the core, over that of a chain in which each step waits for the last.

    A neighbour slows only the first. Heat slows both alike, so it can't pass for one.
    """
    return _best_ns(_fill) / _best_ns(lambda: crc_hqx(_CHAIN, 0))


def _fill() -> None:
    total = 0
    for number in range(_ADDITIONS):
        total += number & 3


def _best_ns(work: Callable[[], object]) -> int:
    times = []
    for _ in range(_TRIES):
        started = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - started)
    return max(1, min(times))
