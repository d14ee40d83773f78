"""Holding an NVIDIA GPU's cores at one frequency."""

from collections.abc import Mapping
from typing import Any

import pynvml

from benchfleet_worker.faults import ClocksUntouched, LabFault

_SUSTAINABLE_SHARE = 0.7


class GpuClocks:
    def __init__(self, uuid: str) -> None:
        self._uuid = uuid

    def state(self) -> dict[str, str]:
        """NVML can't tell whether clocks are locked, so undoing always returns them to the driver."""
        return {}

    def lock(self, before: Mapping[str, str]) -> None:
        try:
            gpu = pynvml.nvmlDeviceGetHandleByUUID(self._uuid)
            mhz = _sustainable_mhz(gpu)
            pynvml.nvmlDeviceSetGpuLockedClocks(gpu, mhz, mhz)
        except pynvml.NVMLError as error:
            raise ClocksUntouched(f"NVML says: {error}. It needs root, and a Volta or newer GPU.") from error

    def restore(self, before: Mapping[str, str]) -> None:
        try:
            pynvml.nvmlDeviceResetGpuLockedClocks(pynvml.nvmlDeviceGetHandleByUUID(self._uuid))
        except pynvml.NVMLError as error:
            raise LabFault(f"NVML says: {error}. As root, run `nvidia-smi -i {self._uuid} -rgc`.") from error


def _sustainable_mhz(gpu: Any) -> int:
    """Below the top frequency, which a GPU under load leaves as soon as it reaches its power limit."""
    return round(_SUSTAINABLE_SHARE * int(pynvml.nvmlDeviceGetMaxClockInfo(gpu, pynvml.NVML_CLOCK_GRAPHICS)))
