"""Chooses the Vulkan device. Left alone, ncnn would run on the CPU without a word when there is none."""

from __future__ import annotations

from typing import Any

import ncnn

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.vulkan import adapters

_HARDWARE_TYPES = (0, 1, 2)  # discrete, integrated and virtual GPUs


def choose_gpu(net: ncnn.Net, index: int | None, uuid: str | None) -> dict[str, Any]:
    """Returns what the result records of the device."""
    if not hasattr(ncnn, "get_gpu_count"):
        raise AgentError("this build of ncnn has no Vulkan")
    names = [ncnn.get_gpu_info(each).device_name() for each in range(ncnn.get_gpu_count())]
    if not names:
        raise AgentError("ncnn found no Vulkan device. Install the GPU's Vulkan driver and libvulkan1.")
    listing = ", ".join(f"{each}: {name}" for each, name in enumerate(names))
    # ncnn keeps the loader's order, but leaves out a device that it can't use.
    found = adapters()
    uuids = [adapter.uuid for adapter in found] if [adapter.name for adapter in found] == names else []
    if index is None and uuid is not None:
        if uuid not in uuids:
            raise AgentError(f"the GPU {uuid} is not among the Vulkan devices ({listing})")
        index = uuids.index(uuid)
    chosen: int = ncnn.get_default_gpu_index() if index is None else index
    if chosen >= len(names):
        raise AgentError(f"the index {chosen} is not among the Vulkan devices ({listing})")
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(chosen)
    return {
        "gpu": chosen,
        "adapter": names[chosen],
        "software_gpu": ncnn.get_gpu_info(chosen).type() not in _HARDWARE_TYPES,
        "gpu_uuid": uuids[chosen] if uuids else None,
    }
