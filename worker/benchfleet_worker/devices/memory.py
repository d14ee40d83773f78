"""Refusing a model that a device can't hold, before it is pushed."""

from benchfleet_contract.cases import Case
from benchfleet_contract.sizes import MEGABYTE, describe_size
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.sensors.numbers import is_count
from benchfleet_worker.transports.local import LocalTransport


def require_memory(case: Case, device: LabDevice, cache_bytes: int = 0) -> None:
    """`cache_bytes` is what a language model's keys and values take beside its weights."""
    weights, report = int((case.model_size_mb or 0) * MEGABYTE), device.report()
    if isinstance(device.transport, LocalTransport):
        limit, holder = device.transport.memory_bytes, "a job on this worker may have"
    elif is_count(total_mb := report.facts.get("memory_mb", "")):
        limit, holder = int(total_mb) * MEGABYTE, "the device has"
    else:
        return
    if report.kind == "gpu" and "uuid" in report.facts:
        # Unlike a Jetson's, it has memory of its own, which may hold what its host's can't.
        if not is_count(own_mb := report.facts.get("gpu_memory_mb", "")):
            return
        limit, holder = limit + int(own_mb) * MEGABYTE, "the GPU and its host together have"
    if weights + cache_bytes > limit:
        shares = f" ({describe_size(weights)} of weights, {describe_size(cache_bytes)} of KV cache)"
        raise JobFault(
            f"{case.model.entry} needs at least {describe_size(weights + cache_bytes)} of memory"
            f"{shares if cache_bytes else ''}, but {holder} {describe_size(limit)}."
        )
