"""An NVIDIA GPU's power: from NVML on this host, and from nvidia-smi on a board."""

import shlex
from collections.abc import Sequence
from contextlib import closing

import pynvml

from benchfleet_worker.devices.gpus import GpuDevice
from benchfleet_worker.devices.ssh.board import BoardGpu
from benchfleet_worker.meters import MeterError, Reading
from benchfleet_worker.meters.command import PrintedWatts
from benchfleet_worker.meters.polling import PolledMeter

_SMI = """nvidia-smi -i {uuid} --query-gpu=power.draw --format=csv,noheader,nounits -lms 200 </dev/null &
read -r _; kill $!"""
_POWER_LAG_S = 1.2  # From Ampere on, power is the mean of the last second.


class Nvml(PolledMeter):
    covers = "the whole GPU and its memory"
    period_s = 0.05
    least_s = 5.0  # The counter moves about ten times a second.
    _printed: PrintedWatts | None = None

    def open(self) -> None:
        device = self.device
        if isinstance(device, BoardGpu) and device.gpu_uuid:
            script = _SMI.format(uuid=shlex.quote(device.gpu_uuid))
            self._printed = PrintedWatts(self.held.enter_context(closing(device.transport.converse(script))))
            self.lag_s = _POWER_LAG_S
            return
        if not isinstance(device, GpuDevice):
            raise MeterError("NVML doesn't know this device")
        self._gpu = device.whole
        try:
            pynvml.nvmlDeviceGetTotalEnergyConsumption(self._gpu)
            self.is_counter = True
        except pynvml.NVMLError:  # It has one from Volta on.
            self.lag_s = _POWER_LAG_S
            self.poll()
        super().open()

    def poll(self) -> float:
        query = (
            pynvml.nvmlDeviceGetTotalEnergyConsumption if self.is_counter else pynvml.nvmlDeviceGetPowerUsage
        )
        try:
            return float(query(self._gpu)) / 1000
        except pynvml.NVMLError as error:
            raise MeterError(f"NVML says: {error}") from None

    def readings(self) -> Sequence[Reading]:
        return self._printed.readings() if self._printed else super().readings()

    def why_silent(self) -> str:
        return f"nvidia-smi says {self._printed.junk}" if self._printed and self._printed.junk else ""
