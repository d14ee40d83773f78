"""The files and folders that travel beside a case's main file."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from benchfleet.sources.addresses import is_under, locate, plain_path, stays_in_folder
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_FILES_PER_ARTIFACT

# Python rewrites it on import, which would make the same code look like a new model.
_BYTECODE = "__pycache__"


def locate_companions(text: str, folder: Path, live_folders: Sequence[str] = ()) -> list[Artifact]:
    """The unread artifacts at an address, a path, or the paths that a glob matches now."""
    if "://" in text or not text.isprintable() or len(text) > 2000:
        return [locate(text, folder, live_folders)]
    if not text:
        raise InputError("an empty path names no file")
    path = (folder / Path(os.path.expanduser(text))).absolute()  # noqa: PTH111
    if not os.path.lexists(path) and (matches := glob.glob(os.path.expanduser(text), root_dir=folder)):  # noqa: PTH111, PTH207
        matches = [match for match in matches if _BYTECODE not in Path(match).parts]
        return [each for match in sorted(matches) for each in locate_companions(match, folder, live_folders)]
    return [locate_file_or_folder(text, folder, live_folders)]


def locate_file_or_folder(text: str, folder: Path, live_folders: Sequence[str] = ()) -> Artifact:
    """As `locate`, where a path may be a folder's."""
    if not text or "://" in text or not text.isprintable() or len(text) > 2000:
        return locate(text, folder, live_folders)
    path = (folder / Path(os.path.expanduser(text))).absolute()  # noqa: PTH111
    is_live = is_under(path, live_folders)
    if not (path.is_dir() or (is_live and text.endswith("/"))):
        return locate(text, folder, live_folders)
    path = plain_path(path)
    if not stays_in_folder(path.name):
        raise InputError(f"{text} does not end in a folder's name")
    return Artifact(source=f"{path if is_live else path.parent.resolve() / path.name}/", entry=path.name)


def folder_files(artifact: Artifact) -> dict[str, Path]:
    """By their names beside the main file. Links are followed."""
    found: dict[str, Path] = {}

    def walk(folder: Path, name: str, above: set[Path]) -> None:
        if folder.resolve() in above:
            raise InputError(f"{folder} is a link to a folder that holds it")
        for path in sorted(folder.iterdir()):
            if path.name == _BYTECODE:
                continue
            if not stays_in_folder(path.name):
                raise InputError(f"{folder} holds a file whose name can't be sent: {path.name!r}")
            if path.is_dir():
                walk(path, f"{name}/{path.name}", above | {folder.resolve()})
            elif path.is_file():
                found[f"{name}/{path.name}"] = path
            else:
                raise InputError(f"{path} is a broken link, or no ordinary file")
            if len(found) > MAX_FILES_PER_ARTIFACT:
                raise InputError(f"{artifact.source} has more than {MAX_FILES_PER_ARTIFACT:,} files")

    walk(Path(artifact.source), artifact.entry, set())
    if not found:
        raise InputError(f"{artifact.source} holds no files")
    return found
