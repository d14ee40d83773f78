"""Asks the Vulkan loader which adapters there are, since a runtime may not say which one it uses."""

from __future__ import annotations

import ctypes
import struct
from typing import NamedTuple

INSTANCE_CREATE_INFO = 1
HARDWARE_TYPES = (1, 2, 3)  # integrated, discrete and virtual GPUs
MAX_ADAPTERS = 64
PROPERTIES_HEAD = struct.Struct("16xI256s")  # VkPhysicalDeviceProperties, as far as deviceType and deviceName


class Adapter(NamedTuple):
    name: str
    hardware: bool


def adapters() -> list[Adapter]:
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return []
    create_info = (ctypes.c_uint64 * 8)(INSTANCE_CREATE_INFO)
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
            found.append(Adapter(name.partition(b"\0")[0].decode(errors="replace"), kind in HARDWARE_TYPES))
    vulkan.vkDestroyInstance(instance, None)
    return found
