"""A runtime's upstream program, in one folder with its shared libraries."""

import posixpath
import re
import shutil
import stat
import tarfile
import time
import zipfile
from collections.abc import Iterator, Mapping
from gzip import BadGzipFile
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.runtimes import RuntimeSpec
from benchfleet_contract.shared_libraries import ARCHIVE, LIBRARY_NAME, libraries_of
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import cached_bundle, file_identity
from benchfleet_worker.native.elf import check_program
from benchfleet_worker.native.libraries import ZIP_DAMAGE
from benchfleet_worker.transports.base import Bundle, Command, Platform, Transport
from benchfleet_worker.transports.lines import read_to_end

_ANSWER_S = 30


def own_bundle(spec: RuntimeSpec, given: Artifact, held: Bundle, platform: Platform, home: Path) -> Bundle:
    """Of a `runtime_library`: an archive, or the program with the libraries that the client found."""
    name, source = spec.program or "", held.folder / given.entry

    def make(folder: Path) -> None:
        if ARCHIVE.search(given.entry):
            unpack_program(spec, source, folder)
        else:
            _copy(
                {each: held.folder / each for each in held.files if each != given.entry} | {name: source},
                folder,
            )

    bundle = cached_bundle(home, [name, held.key], make, executable=True)
    check_program(bundle.folder / name, platform)
    return bundle


def installed_bundle(spec: RuntimeSpec, program: Path, home: Path) -> Bundle:
    """Of one on this machine, for a device like it."""
    files = {**libraries_of(program, spec.plug_ins), program.name: program}
    recipe = [program.name, *map(file_identity, files.values())]
    return cached_bundle(home, recipe, lambda folder: _copy(files, folder), executable=True)


def path_on_device(name: str, transport: Transport) -> str | None:
    process = transport.launch(Command(["sh", "-c", 'command -v "$1"', "sh", name]))
    try:
        too_late = f"looking for {name} on the device took more than {_ANSWER_S} s"
        lines = read_to_end(process.read_line, None, time.monotonic() + _ANSWER_S, too_late)
    finally:
        process.kill()
    paths = (line.decode(errors="replace").strip() for line in lines)
    return next((path for path in paths if path.startswith("/") and path.endswith(f"/{name}")), None)


def unpack_program(spec: RuntimeSpec, archive: Path, folder: Path) -> None:
    """Flat, so that no name in it can lead out of the folder, and with only the libraries that it uses."""
    name = spec.program or ""
    wanted = re.compile(f"{re.escape(name)}|{LIBRARY_NAME}", re.ASCII)
    with TemporaryDirectory(dir=folder) as scratch:
        try:
            for path, content in _members(archive):
                target = Path(scratch, posixpath.basename(path))
                if target.name == name and target.exists():
                    raise JobFault(f"{archive.name} holds more than one {name}; give the device's alone")
                if not wanted.fullmatch(target.name) or target.is_symlink() or target.exists():
                    continue
                if not isinstance(content, str):
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
                elif (other := posixpath.basename(content)) != target.name and wanted.fullmatch(other):
                    target.symlink_to(other)
        except (*ZIP_DAMAGE, tarfile.TarError, BadGzipFile, LZMAError) as error:
            raise JobFault(
                f"{archive.name} is damaged: {str(error).partition(chr(10))[0].rstrip(':')}"
            ) from error
        if not (program := Path(scratch, name)).is_file():
            raise JobFault(f"{archive.name} holds no {name}")
        _copy({**libraries_of(program, spec.plug_ins, [Path(scratch)]), name: program}, folder)


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | str]]:
    """Each file's path, with its content or where it links to."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as packed:
            for entry in packed.infolist():
                with packed.open(entry) as content:
                    is_link = stat.S_ISLNK(entry.external_attr >> 16)
                    yield entry.filename, content.read(4096).decode(errors="replace") if is_link else content
        return
    with tarfile.open(archive) as tape:
        for member in tape:
            if member.issym() or member.islnk():
                yield member.name, member.linkname
            elif file := tape.extractfile(member):
                yield member.name, file
        while tape.fileobj.read(2**20):  # Only the end holds the checksum.
            pass


def _copy(files: Mapping[str, Path], folder: Path) -> None:
    for name, path in files.items():
        shutil.copyfile(path, target := folder / posixpath.basename(name))
        target.chmod(0o755)
