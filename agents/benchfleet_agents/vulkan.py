"""Asks the Vulkan loader which adapters there are, since a runtime may not say which one it uses."""

from __future__ import annotations

import ctypes
import struct
from typing import NamedTuple
from uuid import UUID

INSTANCE_CREATE_INFO = 1
VERSION_1_1 = 1 << 22 | 1 << 12
PROPERTIES_2, ID_PROPERTIES = 1000059001, 1000071004
HARDWARE_TYPES = (1, 2, 3)  # integrated, discrete and virtual GPUs
MAX_ADAPTERS = 64
PROPERTIES_HEAD = struct.Struct("16xI256s")  # VkPhysicalDeviceProperties, as far as deviceType and deviceName


class Adapter(NamedTuple):
    name: str
    hardware: bool
    uuid: str | None = None


def adapters() -> list[Adapter]:
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return []
    create_info = (ctypes.c_uint64 * 8)(INSTANCE_CREATE_INFO)
    application = (ctypes.c_uint64 * 6)(0, 0, 0, 0, 0, VERSION_1_1 << 32)
    has_ids = hasattr(vulkan, "vkGetPhysicalDeviceProperties2")
    create_info[3] = ctypes.addressof(application) if has_ids else 0
    instance = ctypes.c_void_p()
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)) != 0:
        return []
    count = ctypes.c_uint32(MAX_ADAPTERS)
    devices = (ctypes.c_void_p * MAX_ADAPTERS)()
    found = []
    if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) >= 0:
        for device in devices[: count.value]:
            properties = ctypes.create_string_buffer(4096)
            vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
            kind, name = PROPERTIES_HEAD.unpack_from(properties)
            uuid = _uuid(vulkan, device) if has_ids else None
            found.append(
                Adapter(name.partition(b"\0")[0].decode(errors="replace"), kind in HARDWARE_TYPES, uuid)
            )
    vulkan.vkDestroyInstance(instance, None)
    return found


def _uuid(vulkan: ctypes.CDLL, device: int | None) -> str:
    ids = (ctypes.c_uint64 * 8)(ID_PROPERTIES)
    properties = (ctypes.c_uint64 * 512)(PROPERTIES_2, ctypes.addressof(ids))
    vulkan.vkGetPhysicalDeviceProperties2(ctypes.c_void_p(device), properties)
    return str(UUID(bytes=bytes(ids)[16:32]))
