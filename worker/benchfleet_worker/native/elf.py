"""Tells whether a device can load a shared library or run a program, before it is pushed there."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from benchfleet_worker.faults import JobFault
from benchfleet_worker.transports.base import Platform

_ARCHES = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64", "EM_ARM": "32-bit arm", "EM_386": "32-bit x86"}
_SYSTEMS = {"libc.so": "android", "libc.so.6": "linux"}


def check_library(path: Path, name: str, platform: Platform, archives: str = "an .aar or a wheel") -> None:
    """Raise JobFault, calling the file `name`, unless it is a whole shared library for the platform."""
    try:
        arch, needed = _arch_and_dependencies(path)
    except ELFError as error:
        raise JobFault(f"{name} is not a shared library (.so), {archives}: {error}") from error
    system = next((_SYSTEMS[library] for library in needed if library in _SYSTEMS), "another C library")
    if Platform(system, arch) != platform:
        raise JobFault(
            f"{name} is built for {system} on {arch}, but the device is {platform.system} on {platform.arch}"
        )


def check_program(path: Path, platform: Platform) -> None:
    """Raise JobFault unless it is a script or built for the device's CPU. An emulator might else run it."""
    with path.open("rb") as file:
        if platform.system == "darwin" or (start := file.read(200)).startswith(b"#!") or b"\0" not in start:
            return
    try:
        with _opened(path) as elf:
            machine = str(elf["e_machine"])
    except ELFError:
        raise JobFault(f"{path.name} is neither a script nor a program for {platform.system}") from None
    arch = _ARCHES.get(machine, machine)
    narrower = {"aarch64": "32-bit arm", "x86_64": "32-bit x86"}
    if platform.arch in narrower and arch not in (platform.arch, narrower[platform.arch]):
        raise JobFault(f"{path.name} is built for {arch}, but the device's architecture is {platform.arch}")


@contextmanager
def _opened(path: Path) -> Iterator[ELFFile]:
    """pyelftools trusts a file's offsets. In a mapping, a wild one can't pass for a fault of the disk."""
    with path.open("rb") as file:
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield ELFFile(cast(IO[bytes], content))
        except (ValueError, OverflowError, AssertionError) as error:
            raise ELFError("the file is cut short or damaged") from error


def _arch_and_dependencies(path: Path) -> tuple[str, list[str]]:
    with _opened(path) as elf:
        segments = list(elf.iter_segments())
        # A loader maps a truncated library and then dies of SIGBUS.
        if any(segment["p_offset"] + segment["p_filesz"] > path.stat().st_size for segment in segments):
            raise ELFError("the file is cut short")
        dynamic = next((segment for segment in segments if isinstance(segment, DynamicSegment)), None)
        if dynamic is None:
            raise ELFError("it has no dynamic section")
        machine = str(elf["e_machine"])
        return _ARCHES.get(machine, machine), [vars(tag)["needed"] for tag in dynamic.iter_tags("DT_NEEDED")]
