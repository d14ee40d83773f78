"""Dropping files from the kernel's cache, which needs no root."""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
from pathlib import Path


def evict(path: str) -> bool:
    """Whether it has left the cache. The kernel ignores the advice for tmpfs and for mapped pages."""
    if sys.platform != "linux":
        return False
    with Path(path).open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return True
        os.fsync(file.fileno())  # Pages that were just pushed are dirty, and would stay.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapped:
            pages = ctypes.create_string_buffer(-(-len(mapped) // mmap.PAGESIZE))
            start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(mapped)))
            failed = ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(mapped)), pages)
    return not failed and not any(page & 1 for page in pages.raw)
