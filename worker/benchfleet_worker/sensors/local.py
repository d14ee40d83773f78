"""This machine's sensors. Their files are found once, so that a reading takes well under a millisecond."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchfleet_contract.conditions import Conditions, CpuCounters
from benchfleet_worker.sensors import kernel, zones
from benchfleet_worker.transports.base import Process

_MAX_CORES_READ = 8
_BATTERY_EVERY_S = 10.0  # A laptop's firmware can take tens of milliseconds to answer.


class LocalSensors:
    def __init__(self, root: Path = Path("/sys")) -> None:
        named = [(path, "temp") for path in root.glob("class/thermal/thermal_zone*/type")]
        # The first is the whole package's. Asking for a core's own would interrupt that core.
        named += [(path, "temp1_input") for path in root.glob("class/hwmon/hwmon*/name")]
        self._zones = [path.with_name(value) for path, value in named if zones.is_processor(_read(path))]
        cpus = root / "devices/system/cpu"
        self._clocks = {
            path.parent.name.replace("policy", "cpu"): path
            for path in _some(cpus.glob("cpufreq/policy*/scaling_cur_freq"))
        }
        self._counts = _some(cpus.glob("cpu*/thermal_throttle/package_throttle_count"))
        self._counts += _some(cpus.glob("cpu*/thermal_throttle/core_throttle_count"))
        self._pi_flags = next(root.glob("devices/platform/soc*/soc*:firmware/get_throttled"), None)
        self._supplies = sorted(root.glob("class/power_supply/*/uevent"))
        self._throttling = kernel.ThrottleWatch()
        self._battery = Conditions()
        self._battery_at = float("-inf")

    def temperature_c(self) -> float | None:
        return zones.hottest(zones.celsius(_read(path)) for path in self._zones)

    def battery(self) -> Conditions:
        if time.monotonic() - self._battery_at > _BATTERY_EVERY_S:
            self._battery, self._battery_at = kernel.battery(map(_read, self._supplies)), time.monotonic()
        return self._battery

    def read(self, agent: Process | None) -> Conditions:
        return kernel.merged(
            self.battery(),
            self._throttling.read(map(_read, self._counts), _read(self._pi_flags) if self._pi_flags else ""),
            Conditions(
                temperature_c=self.temperature_c(),
                clocks_mhz=kernel.clocks_mhz((name, _read(path)) for name, path in self._clocks.items()),
                cpu=cpu_counters(agent),
            ),
        )


def cpu_counters(agent: Process | None) -> CpuCounters | None:
    if sys.platform != "linux":
        return None
    # A kernel that doesn't list children would make their work look like a competitor's.
    agent_s = _agent_seconds(agent) if Path("/proc/thread-self/children").exists() else None
    return kernel.cpu_counters(_read(Path("/proc/stat")), time.monotonic(), agent_s, os.sched_getaffinity(0))


def _agent_seconds(agent: Process | None) -> float | None:
    for _ in range(3):  # A child that is reaped meanwhile takes its time to a parent that was already read.
        stats = [_read(Path(f"/proc/{pid}/stat")) for pid in family(agent)]
        if all(stats):
            return kernel.process_seconds(stats)
    return None


def family(agent: Process | None) -> list[int]:
    """The ids of the agent and its living descendants."""
    pids = [pid] if (pid := getattr(agent, "pid", None)) else []
    for parent in pids:
        with suppress(OSError):  # It has just ended.
            for thread in Path(f"/proc/{parent}/task").iterdir():
                pids.extend(map(int, _read(thread / "children").split()))
    return pids


def _some(paths: Iterator[Path]) -> list[Path]:
    """A few, spread over a server's many cores."""
    ordered = sorted(paths, key=lambda path: (len(str(path)), path))
    return ordered[:: 1 + max(len(ordered) - 1, 0) // _MAX_CORES_READ]


def _read(path: Path) -> str:
    """Empty for a sensor that is asleep, gone or forbidden."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""
