"""What a runtime declares, for the client, the coordinator and the worker alike. See its modules here."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from keyword import iskeyword
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from benchfleet_contract.base import Scalar
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.plugins import Plugins

if TYPE_CHECKING:
    from benchfleet_contract.cases import Case

# The fields of `Case` that a runtime has only if it says so. Every other field belongs to all.
TENSORS = frozenset({"batch_size", "shapes", "dims", "inputs", "input_values", "seed"})
TENSORS |= {"usual_sizes", "namesake_inputs"}
BUILDS = frozenset({"runtime_library", "runtime_version"})
INSPECTION = frozenset({"profile", "expect", "check", "rtol", "atol", "reference"})
SEVERAL_MODELS = frozenset({"stages", "concurrency"})
_OPTIONAL = {
    *SEVERAL_MODELS,
    *TENSORS,
    *BUILDS,
    *INSPECTION,
    "threads",
    "cores",
    "agent",
    "weights",
    "op_library",
}
_OPTIONAL |= {"function", "setup_each_call", "args", "files", "env", "tool", "metrics"}


@dataclass(frozen=True)
class Option:
    """A setting of the runtime's own, given as `--option NAME=VALUE` and recorded as a param."""

    name: str
    """One that ends in a dot stands for every name that begins with it."""
    type: Any
    """Anything that pydantic makes a bool, a number or a text of."""
    help: str
    _: KW_ONLY
    same_work: bool = False
    """It changes only how the work is done, so results that differ in it can be ranked."""
    backend: str | None = None
    """The backend that it needs, and so implies."""
    key: str | None = None
    """Gives it a key of its own in a sweep file, and an option of its own on the command line."""
    flag: str = ""
    """That option, where it is not the key with hyphens."""
    is_flag: bool = False
    """A bool that is given with no value, and whose False is the same as leaving it out."""
    default: Scalar | None = None
    """What a case that leaves it out is given, and so has in its params."""

    def __post_init__(self) -> None:
        if self.key is not None and (not self.key.isidentifier() or iskeyword(self.key)):
            raise ValueError(f"the key {self.key!r} must be a name as Python spells them")

    @property
    def is_family(self) -> bool:
        return self.name.endswith(".")

    @property
    def title(self) -> str:
        return f"{self.name}NAME" if self.is_family else self.name

    @property
    def choices(self) -> tuple[Scalar, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.type)

    @property
    def values(self) -> str:
        """What it takes, as help spells it."""
        plain = get_args(self.type)[0] if get_origin(self.type) is Annotated else self.type
        words = (word for kind, word in ((bool, "on|off"), (int, "N"), (float, "X")) if plain is kind)
        return "|".join(map(str, self.choices)) or next(words, "TEXT")

    def read(self, given: Scalar) -> Scalar:
        """In its one spelling, so that `on` and `true` are one series."""
        given = next((each for each in self.choices if str(each).lower() == str(given).lower()), given)
        try:
            value: Scalar = self._adapter.validate_python(given)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Input ")
            raise ValueError(f"{self.title} {problem}, not {str(given)[:100]!r}") from None
        return value


@dataclass(frozen=True, kw_only=True)
class RuntimeSpec:
    """What an entry point of `benchfleet.runtimes` names. Its module imports no inference library."""

    name: str
    """The entry point's own."""
    worker: str
    """`module:Class` of its `Runtime`, which only workers import."""
    backends: tuple[str, ...] = ("cpu",)
    """The first is the default, except on a GPU."""
    file_types: tuple[str, ...] = ()
    """How the names of the models end that it is the default for."""
    folder_file: str | None = None
    """Where a model is a folder, the name of the file in it that stands for it. It is a file type too."""
    optional_files: tuple[str, ...] = ()
    """Those that belong to a model, if they lie beside it."""
    also_runs: tuple[str, ...] = ()
    """Other runtimes' file types."""
    settings: frozenset[str] = frozenset({"threads"})
    """The optional fields of `Case` that it applies."""
    instead: Mapping[str, str] = field(default_factory=dict)
    """Those of them that it only lets pass beside other runtimes, with a note, and what to use instead."""
    options: tuple[Option, ...] = ()
    warmup_runs: Mapping[str, int] | int = field(default_factory=dict)
    """The default, or that of each backend, where the runtime's own benchmark tool has set a custom."""
    sample_runs: int | None = None
    """The default count of samples, in place of a second's worth."""
    library_backends: tuple[str, ...] = ()
    """Those that run on a vendor's libraries, which the case brings as `backend_libraries`."""
    backend_is_in_model: bool = False
    """`read_model` gives a case its backend."""
    releases: str | None = None
    """A pattern that tells its versions from other runtimes', where a sweep pins several."""
    only_when_scored: frozenset[str] = frozenset()
    """Those of its `settings` that it has only beside a reference."""
    reference_options: Mapping[str, Scalar] = field(default_factory=dict)
    """Those that keep a reference in its file's own precision."""
    program: str | None = None
    """The upstream program that its `runtime_library` is or holds, which travels with its libraries."""
    plug_ins: str | None = None
    """A glob of the libraries that `program` looks for without naming them."""

    def __post_init__(self) -> None:
        from benchfleet_contract.cases import Case

        if not all(isinstance(each, tuple) for each in (self.backends, self.file_types, self.also_runs)):
            raise ValueError("backends, file_types and also_runs must be tuples")
        if unknown := sorted(self.settings - _OPTIONAL):
            raise ValueError(f"{unknown[0]} is none of the settings {', '.join(sorted(_OPTIONAL))}")
        if taken := [option.name for option in self.options if option.name in Case.model_fields]:
            raise ValueError(f"the option {taken[0]} has the name of one of benchfleet's settings")

    def check(self, case: "Case") -> None:
        """Raise ValueError for a case that it can't run on any device."""

    def external_data(self, entry: str, file: Path) -> list[str]:
        """The files that a model of its `file_types` can't do without, named as from the model's folder."""
        return []

    def read_model(self, entry: str, files: Mapping[str, Path]) -> "Callable[[Case], Case]":
        """What gives a case the settings that its model decides. Either may raise ValueError to refuse it.

        `files` are the model's, by their names in its artifact. It is called once for each model of a sweep,
        wherever sources are read, the coordinator included: so it must bear any bytes, and load no weights.
        """
        return lambda case: case

    def brings_code(self, case: "Case") -> bool:
        """Whether the submitter may choose what the agent does, as a model that holds a pickle can."""
        return True

    def metric_samples(self, case: "Case", parts_ms: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
        """The metrics that the named parts of its runs give. Those that are not built in are in ms."""
        return {f"{part}_ms": list(times) for part, times in parts_ms.items()}

    def release(self, version: str) -> str:
        """As its wheel spells it."""
        is_plain = version.replace(".", "").isdecimal()
        return version + ".0" * (2 - version.count(".")) if is_plain else version

    def is_release(self, pinned: str, found: str) -> bool:
        from packaging.version import InvalidVersion, Version

        try:
            return Version(self.release(pinned)) == Version(self.release(found.partition("+")[0]))
        except InvalidVersion:
            return False

    @cached_property
    def foreign_settings(self) -> frozenset[str]:
        implied = {"backend": self.backends, "backend_libraries": self.library_backends}
        return frozenset(_OPTIONAL - self.settings | {name for name, has in implied.items() if not has})

    def lacking(self, *, is_scored: bool) -> frozenset[str]:
        return self.foreign_settings if is_scored else self.foreign_settings | self.only_when_scored

    @property
    def runs_onnx(self) -> bool:
        """Then it runs an `op`, and its `files` are a model's external data."""
        return ".onnx" in (*self.file_types, *self.also_runs)

    def may_need_libraries(self, backend: str | None) -> bool:
        return backend in self.library_backends or (backend is None and self.backend_is_in_model)

    def option(self, name: str) -> Option | None:
        named = (o for o in self.options if (name.startswith(o.name) if o.is_family else name == o.name))
        return next(named, None)

    def checked(self, case: "Case") -> "Case":
        """With its options in their one spelling. Raises ValueError."""
        if case.backend is not None and case.backend not in self.backends:
            known = ", ".join(self.backends) or "none"
            raise ValueError(f"{self.name} has no backend {case.backend!r}; it has {known}")
        for name in sorted(self.lacking(is_scored=bool(case.reference)) & case.model_fields_set):
            if getattr(case, name) != type(case).model_fields[name].default:
                raise ValueError(f"{self.name} has no setting {name}")
        if case.reference:
            _check_reference(case.reference.entry)
        if case.backend in self.library_backends and not case.backend_libraries:
            raise ValueError(
                f"{case.backend} runs on its vendor's libraries; give them with --backend-library"
            )
        if case.backend_libraries and not self.may_need_libraries(case.backend):
            raise ValueError(f"backend_libraries needs the backend {' or '.join(self.library_backends)}")
        pinned = case.runtime_version or ""
        if pinned.startswith("b") and not re.fullmatch(self.releases or "", pinned):
            raise ValueError(f"{self.name} has no release {pinned}")
        options = {}
        defaults = {each.name: each.default for each in self.options if each.default is not None}
        for name, given in sorted((defaults | case.options).items()):
            if (option := self.option(name)) is None or name.endswith("."):
                known = ", ".join(each.title for each in self.options) or "none"
                raise ValueError(f"{self.name} has no option {name[:100]!r}; it has {known}")
            if option.backend not in (None, case.backend):
                raise ValueError(f"{name} needs the backend {option.backend}")
            if (value := option.read(given)) or not option.is_flag:
                options[name] = value
        case = case.model_copy(update={"options": options}) if options or case.options else case
        self.check(case)
        if not case.stages:
            return case
        stages = []
        for stage, own in zip(case.stages, case.stage_cases, strict=True):
            try:
                spelt = self.checked(own).options
            except ValueError as error:
                raise ValueError(f"stage {stage.name}: {error}") from None
            stages.append(
                stage.model_copy(update={"options": {k: v for k, v in spelt.items() if k in stage.options}})
            )
        return case.model_copy(update={"stages": tuple(stages)})


RUNTIMES = Plugins("benchfleet.runtimes", "runtime", RuntimeSpec)


def installed(runtime: str) -> RuntimeSpec | None:
    """For what is stored, which may have outlived its plug-in."""
    try:
        return RUNTIMES.load(runtime)
    except BenchfleetError:
        return None


def checked(case: "Case") -> "Case":
    """Both sides, against their specs. `Case` itself needs none, so a stored one is always readable."""
    if case.against:
        case = case.model_copy(update={"against": checked(case.against)})
    try:
        return RUNTIMES.load(case.runtime).checked(case)
    except BenchfleetError as error:
        raise ValueError(str(error)) from None


def runtime_of_file(name: str) -> str | None:
    specs, name = RUNTIMES.working().items(), name.lower()
    return next((runtime for runtime, spec in specs if name.endswith(spec.file_types)), None)


def _check_reference(entry: str) -> None:
    able = [spec for spec in RUNTIMES.working().values() if "reference" in spec.settings]
    if runtime_of_file(entry) not in [spec.name for spec in able]:
        known = ", ".join(each for spec in able for each in spec.file_types)
        raise ValueError(f"the reference {entry} is of no type that gives its outputs ({known})")


def files_of_folder_models() -> list[str]:
    return [spec.folder_file for spec in RUNTIMES.working().values() if spec.folder_file]


def default_backend(runtime: str, device_kind: str) -> str | None:
    backends = spec.backends if (spec := installed(runtime)) else ()
    on_gpu = [backend for backend in ("cuda", "vulkan") if device_kind == "gpu" and backend in backends]
    return next(iter(on_gpu or backends), None)
