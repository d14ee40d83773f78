"""Qualcomm's libraries, picked for a device out of the folders and archives that a user brings them in."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from benchfleet_contract.runtimes.onnxruntime import QNN_BACKENDS
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import cached_bundle, file_digest
from benchfleet_worker.native.elf import check_library
from benchfleet_worker.native.libraries import opened_zip
from benchfleet_worker.transports.base import Bundle, Platform

PLUGIN_FILE = "libonnxruntime_providers_qnn.so"

_LIBRARY = re.compile(r"lib[\w+.-]+\.so(\.[\d.]+)?")
# These compute on the CPU, or only record the graph.
_NEVER_SENT = re.compile(r"libQnn(Cpu|Saver|Ir)\w*\.so")
# The NPU loads a skel, which is Hexagon code, and the CPU calls it through the stub of the same generation.
_SKEL = re.compile(r"libQnnHtpV\d+Skel\.so")
_MOST_BYTES = 2**31


def qnn_bundle(platform: Platform, home: Path, given: Sequence[Bundle], backend_type: str = "htp") -> Bundle:
    """One flat folder, which serves as both LD_LIBRARY_PATH and ADSP_LIBRARY_PATH."""
    wanted = QNN_BACKENDS[backend_type]

    def make(folder: Path) -> None:
        draft, unfit = folder / "draft", dict[str, JobFault]()
        for origin, content in _libraries(given):
            name = PurePosixPath(origin).name
            draft.write_bytes(content)
            try:
                if not _SKEL.fullmatch(name):
                    check_library(draft, origin, platform)
            except JobFault as fault:  # The SDK has a folder for each platform.
                unfit[name] = fault
                continue
            if (folder / name).exists() and file_digest(folder / name) != file_digest(draft):
                raise JobFault(f"The backend libraries hold two builds of {name}; one is {origin}. Give one.")
            draft.replace(folder / name)
        draft.unlink(missing_ok=True)
        names = {path.name for path in folder.iterdir()}
        if needed := sorted({wanted, PLUGIN_FILE} & unfit.keys() - names):
            raise unfit[needed[0]]
        if wanted not in names:
            raise JobFault(f"The backend libraries lack {wanted}, QNN's {backend_type} backend.")
        if backend_type == "htp" and platform.arch == "aarch64":
            _require_stub_and_skel(names)

    recipe = ["qnn", platform.system, platform.arch, wanted, *(bundle.key for bundle in given)]
    return cached_bundle(home, recipe, make)


def library_paths(folder: str) -> dict[str, str]:
    """The backend opens its stub by name, and the NPU's own loader looks for the skel."""
    return dict.fromkeys(["LD_LIBRARY_PATH", "ADSP_LIBRARY_PATH"], folder)


def _libraries(given: Sequence[Bundle]) -> Iterator[tuple[str, bytes]]:
    """Each with its name as the user knows it."""
    for bundle in given:
        for name in bundle.files:
            path = bundle.folder / name
            if _is_sent(name):
                yield name, path.read_bytes()
            elif path.suffix.lower() in (".aar", ".whl", ".zip"):
                yield from _members(path)


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    with opened_zip(path) as archive:
        members = [each for each in archive.infolist() if _is_sent(each.filename)]
        if sum(each.file_size for each in members) > _MOST_BYTES:
            raise JobFault(f"{path.name} unpacks to over 2 GB. Give only the device's libraries.")
        for member in members:
            yield f"{path.name}/{member.filename}", archive.read(member)


def _is_sent(path: str) -> bool:
    name = PurePosixPath(path).name
    return bool(_LIBRARY.fullmatch(name)) and not _NEVER_SENT.fullmatch(name)


def _require_stub_and_skel(names: set[str]) -> None:
    if not any(_SKEL.fullmatch(name) and name.replace("Skel", "Stub") in names for name in names):
        raise JobFault(
            "The backend libraries lack a stub and a skel of one generation of NPU, such as "
            "libQnnHtpV75Stub.so and libQnnHtpV75Skel.so. The SDK has skels in lib/hexagon-v*/unsigned."
        )
