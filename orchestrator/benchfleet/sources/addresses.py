"""What a source's address means. Nothing here downloads."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchfleet_contract.artifacts import ON_DEVICE, Artifact, is_relative_name
from benchfleet_contract.errors import InputError
from benchfleet_contract.http import is_loopback
from benchfleet_contract.redaction import public_address
from benchfleet_contract.runtimes import RUNTIMES, files_of_folder_models, runtime_of_file

_REPOSITORY = r"hf://(?:(model|dataset|space)s/)?+([\w.-]+/[\w.-]+)(?:@(refs/(?:pr|convert)/[^/]+|[^/]+))?"
_HUB, _WHOLE_REPOSITORY = re.compile(f"{_REPOSITORY}/(.+)"), re.compile(_REPOSITORY)


@dataclass(frozen=True)
class HubAddress:
    kind: str
    name: str
    revision: str | None
    path: str

    @property
    def repository(self) -> str:
        """A dataset or a space may share its name with a model."""
        return self.name if self.kind == "model" else f"{self.kind}s/{self.name}"


def hub_address(source: str) -> HubAddress:
    if "?" in source or re.match(r"hf://[^/]*@", source):
        raise InputError(
            "An hf:// address takes no login and no query. For a private repository, set HF_TOKEN."
        )
    match = _HUB.fullmatch(source)
    if not match or not stays_in_folder(match[4]) or not stays_in_folder(unquote(match[3] or "main")):
        raise InputError(
            f"{source} should look like hf://OWNER/REPOSITORY[@REVISION]/path/to/model.onnx, "
            "with datasets/ or spaces/ before OWNER for those kinds"
        )
    return HubAddress(match[1] or "model", match[2], match[3] and unquote(match[3]), match[4])


def stays_in_folder(name: str) -> bool:
    return name.isprintable() and is_relative_name(name)


def check_web_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:  # Its message may quote a password, as the port.
        raise InputError(f"{public_address(url)} is not a valid address: check its host and port.") from None
    if not parts.hostname or not (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))
    ):
        raise InputError(
            f"Can't read {public_address(url)}: "
            "use a path, https:// or hf:// (plain http:// only on loopback)."
        )
    if parts.username or parts.password:
        raise InputError(
            "An address can't hold a user or a password. Use a signed address, or download the file first."
        )


def plain_path(path: Path) -> Path:
    """Without any `..`. A link before one is followed, as the system does, and later links are kept."""
    if ".." not in path.parts:
        return path
    rest = path.parts[len(path.parts) - path.parts[::-1].index("..") :]
    return Path(os.path.realpath(path.parents[len(rest) - 1] if rest else path), *rest)


def is_under(path: Path, folders: Sequence[str]) -> bool:
    """By its spelling: a link in it may lead elsewhere."""
    return any(plain_path(path).is_relative_to(folder) for folder in folders)


def locate_model(text: str, folder: Path, live_folders: Sequence[str] = ()) -> Artifact:
    """As `locate`, where a model that is a folder is known by the file that stands for it."""
    names = files_of_folder_models()
    if not (names and text) or text.startswith(ON_DEVICE):
        return locate(text, folder, live_folders)
    is_repository = bool(_WHOLE_REPOSITORY.fullmatch(text)) and not runtime_of_file(text)
    is_folder = is_repository or (text.endswith("/") and "?" not in text)
    if "://" not in text:
        path = plain_path((folder / Path(os.path.expanduser(text))).absolute())  # noqa: PTH111
        is_here = os.path.isdir(path)  # noqa: PTH112  (pathlib raises for a name that is too long)
        if is_under(path, live_folders):
            is_folder |= is_here
        elif is_here:
            if not (name := next((name for name in names if os.path.isfile(path / name)), None)):  # noqa: PTH113
                raise InputError(f"{path} is a folder without {' or '.join(names)}, so it is no model")
            # The folder names the benchmark, so a link such as latest/ keeps its own name.
            source = str(path.parent.resolve() / path.name / name)
            return locate(source, folder).model_copy(update={"source": source})
    return locate(f"{text.rstrip('/')}/{names[0]}" if is_folder else text, folder, live_folders)


def as_folder_model(model: Artifact) -> Artifact:
    """For one that can't be looked at, and whose name has no file type: Phi-3.5-mini has none."""
    names, source = files_of_folder_models(), model.source
    is_unseen = source.startswith("hf://") or (source.startswith("/") and not os.path.lexists(source))
    if not (names and is_unseen) or re.search(r"\.[A-Za-z]\w*$", model.entry):
        return model
    return Artifact(source=f"{source}/{names[0]}", entry=names[0])


def locate_build(text: str, folder: Path, live_folders: Sequence[str] = ()) -> Artifact:
    """As `locate`, where a folder stands for the runtime's program in it."""
    path = folder / Path(os.path.expanduser(text))  # noqa: PTH111
    if not (text and os.path.isdir(path)):  # noqa: PTH112
        return locate(text, folder, live_folders)
    programs = [spec.program for spec in RUNTIMES.working().values() if spec.program]
    for inside in (f"{within}{name}" for within in ("", "bin/", "build/bin/") for name in programs):
        if (path / inside).is_file():
            return locate(f"{text}/{inside}", folder, live_folders)
    raise InputError(f"{path} is a folder, and has no {' or '.join(programs)} in itself, bin or build/bin")


def locate(text: str, folder: Path, live_folders: Sequence[str] = ()) -> Artifact:
    """The unread artifact at an address, or at a path that may be relative to `folder`.

    A path under one of `live_folders` is for the coordinator to read: it need not exist here, and it keeps
    its links, such as latest/, which may lead elsewhere by then.
    """
    if not text.isprintable() or len(text) > 2000:
        raise InputError(f"{public_address(text)[:200]!r} is not a usable path or address")
    if text.startswith(ON_DEVICE):
        source, entry = text, text.removeprefix(ON_DEVICE).rpartition("/")[2]
    elif text.startswith("hf://"):
        source, entry = text, hub_address(text).path.rpartition("/")[2]
    elif "://" in text:
        check_web_address(text)
        source, entry = text, unquote(urlsplit(text).path).rpartition("/")[2]
    elif is_under(path := (folder / Path(os.path.expanduser(text))).absolute(), live_folders):  # noqa: PTH111
        source, entry = str(plain_path(path)), path.name
    else:
        if not path.is_file():
            raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"No such file: {path}")
        source, entry = str(path.parent.resolve() / path.name), path.name
    if not stays_in_folder(entry):
        raise InputError(f"{public_address(text)} does not end in a file's name")
    return Artifact(source=source, entry=entry)
