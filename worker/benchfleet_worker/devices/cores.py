"""Telling big cores from little ones."""

from collections.abc import Mapping
from typing import Literal

from benchfleet_contract.cases import Case
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault

# Desktop chips let their best cores of one design boost a few percent above the rest.
_SAME_CLUSTER_RATIO = 1.05


def affinity_for(case: Case, device: LabDevice) -> list[int] | None:
    """None where the case may use every core."""
    if case.cores == "big" or case.cores == "little":
        return pick_cores(case.cores, device.cpu_frequencies_khz())
    return None


def pick_cores(cores: Literal["big", "little"], frequencies_khz: Mapping[int, int]) -> list[int]:
    """Little is the slowest cluster, and big is every other."""
    slowest = min(frequencies_khz.values(), default=0)
    little = {core for core, khz in frequencies_khz.items() if khz <= slowest * _SAME_CLUSTER_RATIO}
    big = frequencies_khz.keys() - little
    if not big:
        seen = "report about the same top frequency" if little else "don't report their frequencies"
        raise JobFault(
            f"Can't tell big cores from little ones: this device's cores {seen}. Leave out `cores: {cores}`."
        )
    return sorted(big if cores == "big" else little)
