"""This machine's NVIDIA GPUs, through NVML, which opens no CUDA context."""

import logging
import os
import platform
import time
from collections.abc import Callable, Sequence
from typing import Any

import pynvml
from pydantic import JsonValue

from benchfleet_contract.conditions import Conditions
from benchfleet_contract.devices import DeviceReport, Offer
from benchfleet_worker.devices.cuda import NO_INSTANCES, CudaDevice, visible
from benchfleet_worker.devices.host import cpu_model, host_facts, host_frequencies_khz, host_resource, os_name
from benchfleet_worker.faults import LabFault
from benchfleet_worker.sensors import local, nvidia
from benchfleet_worker.transports.base import Process
from benchfleet_worker.transports.local import LocalTransport

log = logging.getLogger(__name__)


# The driver samples each process a few times a second, and a run is read once a second.
_RECENT_S = 1.5


def list_gpus() -> dict[CudaDevice, Any]:
    """With their NVML handles, those that CUDA_VISIBLE_DEVICES leaves. NVML itself pays it no heed."""
    pynvml.nvmlInit()
    found: dict[CudaDevice, Any] = {}
    for index in range(pynvml.nvmlDeviceGetCount()):
        try:
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            uuid = pynvml.nvmlDeviceGetUUID(handle)
            found |= _instances(index, uuid, handle) or {CudaDevice(index, uuid, uuid): handle}
        except pynvml.NVMLError as error:
            log.warning("Leaving out GPU %d: %s", index, error)
    return {gpu: found[gpu] for gpu in visible(list(found), os.environ.get("CUDA_VISIBLE_DEVICES"))}


def gpu_facts(gpu: CudaDevice) -> dict[str, str]:
    facts = {"uuid": gpu.uuid, "driver": pynvml.nvmlSystemGetDriverVersion()}
    whole = pynvml.nvmlDeviceGetHandleByIndex(gpu.index)
    if capability := _ask(pynvml.nvmlDeviceGetCudaComputeCapability, whole):
        facts["compute_capability"] = ".".join(map(str, capability))
    return facts


def _instances(index: int, uuid: str, gpu: Any) -> dict[CudaDevice, Any]:
    found = {}
    for slot in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(gpu) if _is_divided(gpu) else 0):
        if (handle := _ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, gpu, slot)) is not None:
            queries = (pynvml.nvmlDeviceGetGpuInstanceId, pynvml.nvmlDeviceGetComputeInstanceId)
            older_name = "/".join([f"MIG-{uuid}", *(str(_ask(query, handle)) for query in queries)])
            found[CudaDevice(index, uuid, pynvml.nvmlDeviceGetUUID(handle), slot, older_name)] = handle
    return found


def _is_divided(gpu: Any) -> bool:
    modes = _ask(pynvml.nvmlDeviceGetMigMode, gpu)
    return bool(modes and modes[0] == pynvml.NVML_DEVICE_MIG_ENABLE)


def _ask(query: Callable[..., Any], *arguments: Any) -> Any:
    """None for what this GPU or driver can't tell."""
    try:
        return query(*arguments)
    except pynvml.NVMLError:
        return None


class GpuDevice:
    default_cooldown_s = 0.0
    reads_quietly = True

    def __init__(
        self, worker: str, gpu: CudaDevice, handle: Any, transport: LocalTransport, offers: Sequence[Offer]
    ) -> None:
        self.transport = transport
        self._handle = handle
        # A MIG instance has its own processes, but no sensors.
        self.whole: Any = pynvml.nvmlDeviceGetHandleByIndex(gpu.index)
        self._remedy = NO_INSTANCES if gpu.instance is None and _is_divided(handle) else None
        self.agent_env = {"CUDA_VISIBLE_DEVICES": gpu.uuid}
        memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
        self._report = DeviceReport(
            key=f"gpu:{gpu.uuid}",
            suggested_name=f"{worker}-{gpu.suffix}",
            kind="gpu",
            model=pynvml.nvmlDeviceGetName(handle),
            offers=tuple(offers),
            claims={host_resource(): "shared", **gpu.claims},
            facts=host_facts()
            | gpu_facts(gpu)
            | ({"gpu_memory_mb": str(memory.total >> 20)} if memory else {}),
        )

    def refresh(self) -> None:
        remedy, celsius = self._remedy, None
        try:
            celsius = float(pynvml.nvmlDeviceGetTemperature(self.whole, pynvml.NVML_TEMPERATURE_GPU))
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_GPU_IS_LOST:
                remedy = "The GPU has fallen off the bus. Reboot its host."
        reading = {"state": "offline" if remedy else "online", "remedy": remedy, "temperature_c": celsius}
        self._report = self._report.model_copy(update=reading)

    def conditions(self, agent: Process | None = None) -> Conditions:
        gpu, clocks = self.whole, {"sm": pynvml.NVML_CLOCK_SM, "memory": pynvml.NVML_CLOCK_MEM}
        found = nvidia.gpu_conditions(
            _ask(pynvml.nvmlDeviceGetTemperature, gpu, pynvml.NVML_TEMPERATURE_GPU),
            {name: _ask(pynvml.nvmlDeviceGetClockInfo, gpu, clock) for name, clock in clocks.items()},
            self._watts(pynvml.nvmlDeviceGetPowerUsage),
            # The older of its two names, which every driver has.
            _ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, gpu),
            self._watts(pynvml.nvmlDeviceGetEnforcedPowerLimit),
            self._watts(pynvml.nvmlDeviceGetPowerManagementDefaultLimit),
        )
        company: dict[str, object] = {}
        if (users := _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, self._handle)) is not None:
            on_gpu, own = [user.pid for user in users], local.family(agent)
            company["other_processes"] = others = nvidia.other_processes(on_gpu, own)
            company["others_computing"] = self._others_computing(on_gpu, own) if others else None
        return found.model_copy(update=company | {"cpu": local.cpu_counters(agent)})

    def _watts(self, query: Callable[..., Any]) -> float | None:
        milliwatts: int | None = _ask(query, self.whole)
        return None if milliwatts is None else milliwatts / 1000

    def _others_computing(self, on_gpu: list[int], own: list[int]) -> bool | None:
        try:
            samples = pynvml.nvmlDeviceGetProcessUtilization(
                self._handle, int((time.time() - _RECENT_S) * 1e6)
            )
        except pynvml.NVMLError as error:
            if error.value in (pynvml.NVML_ERROR_NOT_FOUND, pynvml.NVML_SUCCESS):  # No process was at work.
                return False
            # The GPU's total includes the agent's work, so it can only clear the others.
            total = _ask(pynvml.nvmlDeviceGetUtilizationRates, self._handle)
            return False if total is not None and total.gpu < nvidia.AT_WORK_PCT else None
        at_work = [sample.pid for sample in samples if sample.smUtil >= nvidia.AT_WORK_PCT]
        return nvidia.others_computing(on_gpu, at_work, own)

    def report(self) -> DeviceReport:
        return self._report

    def environment(self) -> dict[str, JsonValue]:
        try:
            driver = pynvml.nvmlSystemGetDriverVersion()
        except pynvml.NVMLError as error:
            raise LabFault(f"The NVIDIA driver does not answer: {error}") from error
        return {
            "os": os_name(),
            "hardware": self._report.model,
            "driver": driver,
            "arch": platform.machine(),
            "host_cpu": cpu_model(),
        }

    def cpu_frequencies_khz(self) -> dict[int, int]:
        return host_frequencies_khz()

    def memory_mb(self, process: Process) -> float | None:
        """None in most containers, where NVML gives the host's process ids."""
        pids = local.family(process)
        processes = _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, self._handle) or ()
        used = [user.usedGpuMemory for user in processes if user.pid in pids]
        return used[0] / 2**20 if len(used) == 1 and used[0] else None


class GpuSource:
    def __init__(self, worker: str, transport: LocalTransport, offers: Sequence[Offer]) -> None:
        self._gpus: list[GpuDevice] = []
        try:
            handles = list_gpus()
        except pynvml.NVMLError as error:
            if error.value != pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
                log.warning("NVIDIA GPUs can't be listed: %s", error)
            return
        for gpu, handle in handles.items():
            try:
                self._gpus.append(GpuDevice(worker, gpu, handle, transport, offers))
            except pynvml.NVMLError as error:
                log.warning("Leaving out %s: %s", gpu.suffix, error)

    def scan(self) -> Sequence[GpuDevice]:
        for gpu in self._gpus:
            gpu.refresh()
        return self._gpus
