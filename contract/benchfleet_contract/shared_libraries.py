"""The shared libraries that a program needs beside it on another machine."""

import mmap
import re
from collections.abc import Sequence
from pathlib import Path

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|xz|bz2))$", re.IGNORECASE)
LIBRARY_NAME = r"lib[\w+-][\w.+-]{0,100}?\.(?:so(?:\.[0-9]{1,9}){0,4}|dylib)"
_MENTION = re.compile(f"({LIBRARY_NAME})\0".encode())
# These belong with the loader of the machine that runs it.
_C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util|mvec|nsl)\.so.*")


def libraries_of(program: Path, plug_ins: str | None, folders: Sequence[Path] = ()) -> dict[str, Path]:
    """By the names that they are loaded under, from `folders`, or else from around the program.

    Any mention of a name counts, since libraries such as MKL open their own parts as they run.
    `plug_ins` is a glob of those that the program looks for without naming them.
    """
    program = program.resolve()
    folders = folders or [*_run_path(program), program.parent, program.parent.parent / "lib"]
    found: dict[str, Path] = {}

    def add(name: str) -> None:
        path = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if path and name not in found and not _C_LIBRARY.fullmatch(name):
            found[name] = path
            for other in _mentions(path):
                add(other)

    for name in _mentions(program):
        add(name)
    for path in sorted(path for folder in folders if plug_ins for path in folder.glob(plug_ins)):
        if path.resolve() not in {each.resolve() for each in found.values()}:
            add(path.name)
    return found


def _mentions(path: Path) -> list[str]:
    if not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return sorted({name.decode() for name in _MENTION.findall(content)})


def _run_path(program: Path) -> list[Path]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    try:
        with program.open("rb") as file:
            dynamic = [part for part in ELFFile(file).iter_segments() if isinstance(part, DynamicSegment)]
            tags = [vars(tag) for part in dynamic for tag in part.iter_tags()]
    except (ELFError, ValueError, OverflowError, AssertionError):  # A script, or a program for macOS.
        return []
    listed = ":".join(tag.get("runpath") or tag.get("rpath") or "" for tag in tags)
    folders = re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: str(program.parent), listed).split(":")
    return [Path(folder) for folder in folders if folder.startswith("/")]
