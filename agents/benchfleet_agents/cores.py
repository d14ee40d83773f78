"""How many threads a runtime gets where the case doesn't say. native/process.c has the same rule."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_CPUS = Path("/sys/devices/system/cpu")


def default_threads() -> int:
    """ONNX Runtime's own choice, within the cores that this process may use, so that all race alike."""
    if sys.platform != "linux":
        return max((os.cpu_count() or 1) // 2, 1)
    lists = [_CPUS / f"cpu{core}/topology/thread_siblings_list" for core in os.sched_getaffinity(0)]
    return len({each.read_text() if each.exists() else each for each in lists})


def has_whole_machine() -> bool:
    return sys.platform != "linux" or len(os.sched_getaffinity(0)) == os.cpu_count()


def thread_count() -> int | None:
    """Of this process."""
    return len([*Path("/proc/self/task").iterdir()]) if sys.platform == "linux" else None
