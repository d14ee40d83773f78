"""Turns unread artifacts into hashed files."""

import hashlib
import io
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from benchfleet.sources.addresses import hub_address, stays_in_folder
from benchfleet.sources.companions import folder_files
from benchfleet.sources.dimensions import fitted_to_models
from benchfleet.sources.earlier import EarlierFetches
from benchfleet.sources.external_data import external_locations
from benchfleet.sources.usual_sizes import usual_sizes
from benchfleet_contract.accuracy import is_example
from benchfleet_contract.artifacts import OPERATOR, Artifact, ArtifactFile, collision
from benchfleet_contract.cases import Case, UsualSize
from benchfleet_contract.errors import InputError, NotFoundError, RefusedError, UnavailableError
from benchfleet_contract.files import make_private_home
from benchfleet_contract.limits import MAX_FILES_PER_ARTIFACT
from benchfleet_contract.redaction import public_address
from benchfleet_contract.runtimes import RUNTIMES, runtime_of_file
from benchfleet_contract.settings import Settings
from benchfleet_contract.shared_libraries import ARCHIVE, libraries_of
from benchfleet_contract.sweeps import SweepRequest, packed

SideFile = Callable[[str], Path]
"""Gives the file at a name relative to the entry's folder."""
_SIDE_FILES = [name for name, field in Case.model_fields.items() if field.annotation == Artifact | None]


class SourceReader:
    """Reads each source once.

    `guard` sees every source, side file and address on the way to an https:// one, and refuses by raising.
    `announce` is told of slow steps. `watch` is told each file's size as it grows, and may raise too.
    With `fresh`, hf:// is read past Hugging Face's cache.
    Without it, BENCHFLEET_OFFLINE takes addresses from their caches unchecked.
    """

    _HOW_TO_LOG_IN = "set HF_TOKEN"

    def __init__(
        self,
        home: Path,
        guard: Callable[[str], None] = lambda address: None,
        announce: Callable[[str], None] = lambda message: None,
        *,
        watch: Callable[[str, int], None] = lambda source, size: None,
        fresh: bool = False,
    ) -> None:
        self._downloads = home / "downloads"
        self._guard = guard
        self.announce = announce
        self.watch, self._fresh = watch, fresh
        self._earlier: EarlierFetches | None = None
        self._artifacts: dict[tuple[str, frozenset[str]], Artifact] = {}
        self._programs: dict[Artifact, Artifact] = {}
        self._files_used: dict[str, bool] = {}
        self._paths: dict[str, Path] = {}
        self._operators: dict[str, str] = {}

    def read_sweep(self, request: SweepRequest) -> SweepRequest:
        if (source := request.labels_from) and self._reads_labels(request, source):
            from benchfleet.sources.label_files import with_labels

            request = with_labels(request, self.labels(source), public_address(source))
            request = request.model_copy(update={"labels_from": None})
        cases = packed(each.model_copy(update={"case": self.read_case(each.case)}) for each in request.cases)
        if unused := next((source for source, is_used in self._files_used.items() if not is_used), None):
            raise InputError(f"The file {public_address(unused)} is not the external data of any model.")
        read = request.model_copy(update={"cases": cases})
        return fitted_to_models(read, self._files_of, self._usual_sizes)

    def _reads_labels(self, request: SweepRequest, source: str) -> bool:
        return True

    def labels(self, source: str) -> dict[str, str]:
        from benchfleet.sources.label_files import labels_in

        with _reading(Artifact(source=source, entry="labels")):
            self._guard(source)
            return labels_in(self._fetch(source)[0], public_address(source))

    def _usual_sizes(self, model: Artifact) -> dict[str, UsualSize]:
        def fetch(source: str) -> Path:
            self._guard(source)
            return self._download(source, offline=Settings().offline)[0] if "://" in source else Path(source)

        # A coordinator fetches only what it was asked to, and a web address may be signed for one file.
        is_open = model.source.startswith("hf://") and not self._fresh
        return usual_sizes(model.source, fetch) if is_open or "://" not in model.source else {}

    def _files_of(self, artifact: Artifact) -> dict[str, Path]:
        """Those that this reader has read, by their names."""
        return {file.name: self._paths[file.sha256] for file in artifact.files if file.sha256 in self._paths}

    def read_case(self, case: Case) -> Case:
        read: dict[str, object] = {
            field: self.read(value)
            for field in _SIDE_FILES
            if (value := getattr(case, field)) and not value.on_device
        }
        if case.inputs and case.inputs.is_folder:
            read["inputs"] = _examples_only(self.read(case.inputs))
        if case.backend_libraries:
            read["backend_libraries"] = tuple(map(self.read, case.backend_libraries))
        if case.runtime_library and (spec := RUNTIMES.load(case.runtime)).program:
            read["runtime_library"] = self._with_libraries(self.read(case.runtime_library), spec.plug_ins)
        files = tuple(map(self.read, case.files))
        is_external_data = files and RUNTIMES.load(case.runtime).runs_onnx
        if is_external_data:
            model = self._with_external_data(case.model, files)
            # A schedule's model is read later, by the coordinator, which needs the files then.
            read |= {"model": model, "files": () if model.files else files}
        elif not case.model.on_device:
            is_replaced = case.weights and "://" in case.model.source
            read["model"] = self.read(case.model, frozenset([_weights_of(case.model)] if is_replaced else []))
        if files and not is_external_data:
            read["files"] = files
            self._files_used |= {part.source: True for part in files}
        if case.stages:
            bare = case.model_copy(update={"stages": (), "against": None})
            alone = (self.read_case(bare.model_copy(update=each.settings)) for each in case.stages)
            stages = [
                stage.model_copy(update={field: getattr(own, field) for field in stage.artifacts})
                for stage, own in zip(case.stages, alone, strict=True)
            ]
            read |= {"stages": tuple(stages), "model": stages[0].model}
        if case.against:
            read["against"] = self.read_case(case.against)
        case = case.model_copy(update=read)
        sent = {file for part in (case.model, *case.files) for file in part.files} if case.files else ()
        if reason := collision(sorted(file.name for file in sent)):
            raise InputError(f"{case.name}: {reason}")
        return case

    def _with_libraries(self, program: Artifact, plug_ins: str | None) -> Artifact:
        """An archive holds its own, and so does whatever has an address."""
        if not program.files or "://" in program.source or ARCHIVE.search(program.entry):
            return program
        if program not in self._programs:
            with _reading(program):
                found = libraries_of(Path(program.source), plug_ins).items()
                sides = [
                    self._hash(name, self._guarded(path)) for name, path in found if name != program.entry
                ]
            self._programs[program] = program.model_copy(update={"files": (*program.files, *sides)})
        return self._programs[program]

    def _with_external_data(self, model: Artifact, parts: tuple[Artifact, ...]) -> Artifact:
        """The model, with these in place of the files beside it."""
        given = {file.name: (file, part) for part in parts for file in part.files}
        model = self.read(model, frozenset(given))
        if not model.files:
            return model
        entry = self._files_of(model).get(model.entry)
        wanted = _given_as(_external_names(model, entry), frozenset(given)) if entry else {}
        self._files_used = {part.source: False for part in parts} | self._files_used
        self._files_used |= {given[other][1].source: True for other in wanted.values()}
        sides = (given[other][0].model_copy(update={"name": name}) for name, other in wanted.items())
        files = tuple({file.name: file for file in (*model.files, *sides)}.values())
        return model.model_copy(update={"files": files})

    def read(self, artifact: Artifact, given: frozenset[str] = frozenset()) -> Artifact:
        """Without the side files that are `given` some other way."""
        if (key := (artifact.source, given)) not in self._artifacts:
            with _reading(artifact):
                self._artifacts[key] = self._read(artifact, given)
        return self._artifacts[key]

    def file_names(self, artifact: Artifact) -> list[str]:
        """Find a source's files without hashing them."""
        with _reading(artifact):
            self._guard(artifact.source)
            return list(self._gather(artifact, frozenset()))

    def open(self, sha256: str) -> BinaryIO:
        """A file of an artifact that was read."""
        if sha256 in self._operators:  # Built again, so that a grid's weights are never all held at once.
            return io.BytesIO(_operator_model(self._operators[sha256]))
        return self._paths[sha256].open("rb")

    def _read(self, artifact: Artifact, given: frozenset[str]) -> Artifact:
        self._guard(artifact.source)
        if artifact.source.startswith(OPERATOR):
            model = _operator_model(artifact.source)
            built = ArtifactFile(
                name=artifact.entry, sha256=hashlib.sha256(model).hexdigest(), size=len(model)
            )
            self._operators[built.sha256] = artifact.source
            return Artifact(source=artifact.source, entry=artifact.entry, files=(built,))
        paths = self._gather(artifact, given)
        for name, path in paths.items():  # Hashing the others first may take minutes.
            self.watch(name, path.stat().st_size)
        files = tuple(self._hash(name, path) for name, path in paths.items())
        if reason := collision([file.name for file in files]):
            raise InputError(f"{artifact.public().source}: {reason}")
        return Artifact(source=artifact.source, entry=artifact.entry, files=files)

    def _gather(self, artifact: Artifact, given: frozenset[str]) -> dict[str, Path]:
        """Its files by their names, side files included."""
        if artifact.is_folder:
            return {name: self._guarded(path) for name, path in folder_files(artifact).items()}
        entry, side_file = self._fetch(artifact.source)
        self.watch(artifact.entry, entry.stat().st_size)
        paths = {artifact.entry: entry}
        names, shown = _external_names(artifact, entry), artifact.public().source
        elsewhere = _given_as(names, given)
        for name in (name for name in names if name not in elsewhere and name not in paths):
            try:
                paths[name] = side_file(name)
            except (NotFoundError, RefusedError) as error:
                cause = f". {error}." if "://" in shown else ""
                cause += " Give its address with --file." if cause and _is_onnx(artifact.entry) else ""
                raise NotFoundError(
                    f"{shown} needs its external data {name}, which is missing{cause}"
                ) from None
            if _is_onnx(name) and not _is_onnx(artifact.entry):  # A folder's graph has data of its own.
                graph = artifact.model_copy(update={"entry": name})
                for data in _external_names(graph, paths[name]):
                    names.append(posixpath.join(posixpath.dirname(name), data))
        if runtime := runtime_of_file(artifact.entry):
            absent = [UnavailableError] if "://" in shown and not self._fresh and Settings().offline else []
            for name in RUNTIMES.load(runtime).optional_files:
                with suppress(NotFoundError, RefusedError, *absent):
                    paths[name] = side_file(name)
        if artifact.entry.lower().endswith(".param") and (weights := _weights_of(artifact)) not in given:
            try:
                paths[weights] = side_file(weights)
            except NotFoundError as error:  # It then runs with zero weights, and its result says so.
                if "://" in shown:
                    self.announce(f"{error}. The weights will be zeros, unless --weights gives them.")
            except RefusedError as error:
                raise InputError(
                    f"{error}. The weights may exist, so zeros don't stand in. Give their address with "
                    "--weights, or to time zeros, download the .param and give its path."
                ) from None
        return paths

    def _fetch(self, source: str) -> tuple[Path, SideFile]:
        if "://" not in source:
            return Path(source), lambda name: self._guarded(_local_side_file(Path(source), name))
        offline = not self._fresh and Settings().offline
        shown = public_address(source)
        self.announce(f"offline: taking {shown} from the cache" if offline else f"fetching {shown}")
        try:
            return self._download(source, offline=offline)
        except UnavailableError as error:
            if offline or self._fresh:
                raise
            hint = "To use a cached copy, which may be stale, set BENCHFLEET_OFFLINE=1."
            raise UnavailableError(f"{str(error).rstrip('.')}. {hint}") from None

    def _download(self, source: str, *, offline: bool) -> tuple[Path, SideFile]:
        if source.startswith("hf://"):
            from benchfleet.sources.hub import HubReader

            login = self._hub_token(source), self._HOW_TO_LOG_IN
            cache = self._downloads if self._fresh else None
            return HubReader(
                hub_address(source), self._guard, self.watch, *login, offline, cache, self._earlier
            ).read()
        from benchfleet.sources import web

        def fetch(url: str) -> Path:
            if offline:
                return web.cached(url, self._downloads)
            make_private_home(self._downloads.parent)
            try:
                return web.current(url, self._downloads, self._guard, self.watch, self._earlier)
            except RefusedError as error:
                if url == source and error.status == 404:
                    raise NotFoundError(str(error)) from None
                raise

        return fetch(source), lambda name: web.beside(source, name, fetch, self._guard)

    def _hub_token(self, source: str) -> str | None:
        from benchfleet.sources.hub import own_token

        return own_token()

    def _guarded(self, path: Path) -> Path:
        self._guard(str(path))
        return path

    def _hash(self, name: str, path: Path) -> ArtifactFile:
        self.watch(name, path.stat().st_size)
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            size = file.tell()
        self._paths[sha256] = path
        if self._earlier:
            self._earlier.hashed(path, sha256)
        return ArtifactFile(name=name, sha256=sha256, size=size)


@contextmanager
def _reading(artifact: Artifact) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't read {artifact.public().source}: {error}") from None


def _examples_only(folder: Artifact) -> Artifact:
    files = tuple(file for file in folder.files if is_example(file.name))
    if folder.files and not files:
        raise InputError(f"{folder.source} holds no .npz or .npy file. Save each example as one.")
    return folder.model_copy(update={"files": files})


def _is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def _weights_of(network: Artifact) -> str:
    return f"{posixpath.splitext(network.entry)[0]}.bin"


def _external_names(model: Artifact, entry: Path) -> list[str]:
    locations = external_locations(entry) if _is_onnx(model.entry) else []
    if runtime := runtime_of_file(model.entry):
        with RUNTIMES.calling(runtime):
            locations = [*locations, *RUNTIMES.load(runtime).external_data(model.entry, entry)]
    if len(locations) >= MAX_FILES_PER_ARTIFACT:
        raise InputError(f"{model.public().source} has more than {MAX_FILES_PER_ARTIFACT:,} files")
    for location in locations:
        if not stays_in_folder(posixpath.normpath(location)):
            raise InputError(
                f"{model.public().source} keeps external data outside its folder, in {location!r}"
            )
    return list(dict.fromkeys(map(posixpath.normpath, locations)))


def _given_as(names: list[str], given: frozenset[str]) -> dict[str, str]:
    """Which given file is which of these. An address names no folder, so a unique last part will do."""
    ends = Counter(map(posixpath.basename, names))
    by_end = {name: end for name in names if (end := posixpath.basename(name)) in given and ends[end] == 1}
    return by_end | {name: name for name in names if name in given}


def _operator_model(source: str) -> bytes:
    from benchfleet.operators.models import build_model
    from benchfleet.operators.parameters import Instance

    return build_model(Instance.at(source))


def _local_side_file(model: Path, name: str) -> Path:
    # A model that is itself a link, such as latest.onnx, may keep its data beside its target.
    folders = [model.parent.resolve(), model.resolve().parent]
    for folder in folders:
        path = Path(os.path.realpath(folder / name))
        if path.is_file():
            if not any(path.is_relative_to(allowed) for allowed in [*folders, *_hub_blob_folders(model)]):
                raise InputError(f"{model} keeps external data outside its folder: {name} links to {path}")
            return path
    raise NotFoundError(name)


def _hub_blob_folders(model: Path) -> list[Path]:
    """In Hugging Face's cache, a snapshot's files link to the repository's blobs, or on to the cache's."""
    for folder in model.parents:
        if folder.name == "snapshots" and folder.parent.name.startswith(
            ("models--", "datasets--", "spaces--")
        ):
            return [folder.parent / "blobs", folder.parent.parent / "blobs"]
    return []
