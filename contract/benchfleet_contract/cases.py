"""A case: one point of a sweep's grid."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from benchfleet_contract.artifacts import Artifact, collision
from benchfleet_contract.base import Name, Request, Scalar, Text
from benchfleet_contract.budgets import Budgets
from benchfleet_contract.commands import COMMAND, PASSED_SETTINGS, VariableName, as_param, check_arguments
from benchfleet_contract.functions import DEVICE_PARAM, PYTHON
from benchfleet_contract.limits import (
    MAX_COLD_STARTS,
    MAX_FILES_PER_ARTIFACT,
    MAX_INPUT_VALUES,
    MAX_REPEATS,
    MAX_SAMPLES,
    MAX_SECONDS,
    MAX_STAGES,
    MAX_STREAMS,
)
from benchfleet_contract.metrics import FIELDS, MAX_METRICS, Metric, MetricName
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.redaction import redact_identity
from benchfleet_contract.runtimes import installed, runtime_of_file

Size = Annotated[int, Field(ge=1, lt=2**31)]
Extent = Annotated[int, Field(ge=0, lt=2**31)]
"""The size of a dimension, which is 0 for a decoder's empty cache."""
InputValue = Scalar | Annotated[tuple[Scalar, ...], Field(min_length=2, max_length=MAX_INPUT_VALUES)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Cooldown = Seconds | Literal["auto"]
Celsius = Annotated[float, Field(gt=0, le=150)]

RELEASE_PATTERN = (
    r"^[0-9]{1,12}(\.[0-9]{1,12}){0,3}((a|b|rc)[0-9]{1,4})?(\.(post|dev)[0-9]{1,14})?$|^b[0-9]{1,12}$"
)
"""A version and nothing else, because it goes into a requirement for pip and into a URL."""

SOLE_INPUT = ""
"""The key in `Case.shapes` of a shape given without an input's name."""

METHOD = (
    *("iterations", "min_time", "warmup", "max_repeats", "cooldown"),
    *("max_temperature", "max_wait", "cold_starts", "timeout"),
)
"""How a case is measured. These are no part of its series, so where a sweep varies one it is a label."""
MODEL_FORMAT = "model_format"
"""The param that tells apart two formats of one network, where one runtime runs both."""

FOUND_FLAGS = ("software_gpu", "real_weights")
"""Where one is true in a measurement's environment, the work is another, so it becomes a param."""

FOUND_PARAMS = ("sustained_phase", *FOUND_FLAGS)
"""Those that a measured result has beyond its job's, since only the run can tell them."""

OPTIONS_TO_ADD = "Add these options: "
"""Starts the last line of the error of a job that lacks a size or a value."""

_MOST_DIMENSIONS = 64
Shapes = dict[Text, Annotated[tuple[Extent, ...], Field(max_length=_MOST_DIMENSIONS)]]
_NOT_OF_PIPELINES = ("weights", "files", "operation", "profile", "expect", "check", "reference")
_Declared = Annotated[tuple[int | Text | None, ...], Field(max_length=_MOST_DIMENSIONS)]
MAX_NAMESAKE_INPUTS = 256


def as_values(given: InputValue) -> tuple[Scalar, ...]:
    return given if isinstance(given, tuple) else (given,)


def _listed(values: tuple[Scalar, ...]) -> str:
    return as_param([json.dumps(values, ensure_ascii=False, separators=(",", ":"))[1:-1]])


class Operation(Request):
    """What is known of a model that was built from one operator."""

    items_per_run: int = Field(ge=1, lt=2**53)
    """Its count of operations."""
    inputs_per_run: Size
    fp16: bool = False


class UsualSize(Request):
    size: Size
    source: Name


class Stage(Request):
    """One model of a pipeline. Its settings are as a case's, and win over those of the whole pipeline."""

    name: str = Field(min_length=1, max_length=80, pattern=r'^[^\x00-\x1f\x7f"\\,]*$')
    model: Artifact
    repeat: int = Field(1, ge=1, le=MAX_SAMPLES)
    feeds: dict[Name, Text] = {}
    """For an input, the output that feeds it, where their names differ: NAME or STAGE.NAME."""
    weights: Artifact | None = None
    inputs: Artifact | None = None
    batch_size: Size | None = None
    dims: dict[Name, Extent] = {}
    shapes: Shapes = {}
    input_values: dict[Name, InputValue] = {}
    options: dict[Text, Scalar] = {}

    @property
    def artifacts(self) -> dict[str, Artifact]:
        return {field: value for field, value in self if isinstance(value, Artifact)}

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that it shares with `Case`."""
        return {field: value for field, value in self if field not in ("name", "repeat", "feeds")}


def _joint_digest(parts: Iterable[Artifact | None]) -> str | None:
    digests = [part.digest for part in parts if part]
    return (
        hashlib.sha256(" ".join(digests).encode()).hexdigest() if digests[1:] else next(iter(digests), None)
    )


class Case(Request):
    """What to run and how to measure it. None leaves a choice to the runtime or the device."""

    name: Name
    runtime: Name = "onnxruntime"
    backend: Name | None = None
    model: Artifact
    stages: tuple[Stage, ...] = Field((), max_length=MAX_STAGES)
    """For a pipeline, whose `model` is its first stage's."""
    operation: Operation | None = None
    weights: Artifact | None = None
    inputs: Artifact | None = None
    op_library: Artifact | None = None
    runtime_library: Artifact | None = None
    backend_libraries: tuple[Artifact, ...] = Field((), max_length=MAX_FILES_PER_ARTIFACT)
    """A vendor's libraries that the backend runs on: files, folders and archives."""
    runtime_version: str | None = Field(None, pattern=RELEASE_PATTERN)
    files: tuple[Artifact, ...] = Field((), max_length=MAX_FILES_PER_ARTIFACT)
    """Files and folders that travel beside the model, each from a source of its own."""
    args: tuple[Text, ...] = ()
    env: dict[VariableName, Text] = {}
    tool: Name | None = None
    function: Name | None = None
    """For the python runtime, the set-up function in the file `model`."""
    setup_each_call: bool = False
    metrics: dict[MetricName, Metric] = Field({}, max_length=MAX_METRICS)
    """Those that its function returns, or its command prints."""
    budgets: Budgets = ()

    threads: int | None = Field(None, ge=1, le=1024)
    concurrency: int | None = Field(None, ge=1, le=MAX_STREAMS)
    batch_size: Size | None = None
    dims: dict[Name, Extent] = {}
    shapes: Shapes = {}
    input_values: dict[Name, InputValue] = {}
    usual_sizes: dict[Name, UsualSize] = Field({}, max_length=16)
    """From the model's folder, by what they measure: to suggest, where a dimension is unset."""
    namesake_inputs: tuple[tuple[Text, _Declared], ...] = Field((), max_length=MAX_NAMESAKE_INPUTS)
    """Those of the sweep's ONNX model of the same name, in order, for a format that has lost their names."""
    options: dict[Text, Scalar] = {}
    """The runtime's own, which its spec declares."""
    allow_software_gpu: bool = False
    cores: Literal["all", "big", "little"] | None = None
    agent: Literal["python", "native"] | None = None
    seed: int | None = Field(None, ge=0, lt=2**32)
    params: dict[Name, Scalar] = {}
    """What else tells this case from its neighbours, such as a model axis."""

    iterations: int | None = Field(None, ge=1, le=MAX_SAMPLES)
    min_time: Seconds | None = None
    warmup: int | None = Field(None, ge=0, le=MAX_SAMPLES)
    sustained: float | None = Field(None, gt=0, le=MAX_SECONDS)
    max_repeats: int | None = Field(None, ge=0, le=MAX_REPEATS)
    cooldown: Cooldown | None = None
    max_temperature: Celsius | None = None
    max_wait: Seconds | None = None
    """The bound on the wait for a device that is hot, throttled or short of charge."""
    lock_clocks: bool = False
    energy: bool = False
    cold_starts: int | None = Field(None, ge=1, le=MAX_COLD_STARTS)
    timeout: float | None = Field(None, gt=0, le=MAX_SECONDS)

    against: "Case | None" = None
    """Side B of a paired comparison, of which this case is then side A."""
    pairing: Pairing = Pairing()

    @model_validator(mode="after")
    def _sides_can_be_paired(self) -> Self:
        if self.against and self.against.against:
            raise ValueError("a comparison has only two sides")
        if self.against and (self.runtime == COMMAND) != (self.against.runtime == COMMAND):
            raise ValueError("a command does its own timing, so it can be paired only with another command")
        if self.against and self.against.lock_clocks != self.lock_clocks:
            raise ValueError("clocks are locked for a whole job, so both sides need the same lock_clocks")
        return self

    profile: bool = False
    expect: Artifact | None = None
    check: Literal["cpu"] | None = None
    reference: Artifact | None = None
    """The model whose outputs this one's are scored against. It is no part of the series."""
    rtol: float | None = Field(None, ge=0)
    atol: float | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.sustained is None:
            return self
        if self.iterations is not None or self.min_time is not None:
            raise ValueError("sustained sets how long the run is, so leave out iterations and min_time")
        if self.runtime == COMMAND:
            raise ValueError("a command does its own timing, so it can't be sustained")
        if self.concurrency:
            raise ValueError("a sustained run follows one stream, so give concurrency a min_time instead")
        if self.against:
            raise ValueError("a sustained run gives two results, so it can't be run in pairs")
        if self.timeout is not None and self.timeout <= self.sustained:
            raise ValueError("timeout must be longer than sustained")
        return self

    @model_validator(mode="after")
    def _every_setting_applies(self) -> Self:
        if measured := sorted(self.metrics.keys() & FIELDS.keys()):
            raise ValueError(f"benchfleet measures {measured[0]} itself, so give your metric another name")
        if self.runtime == COMMAND and self.cold_starts:
            raise ValueError("a command does its own timing, so it has no cold_starts")
        if self.runtime == PYTHON and self.function is None:
            raise ValueError(f"name the function that does the set-up, as {self.model.entry}:NAME")
        if self.runtime == PYTHON and DEVICE_PARAM in self.params:
            raise ValueError("a function's device comes from its backend, not from params")
        if (self.rtol, self.atol) != (None, None) and not (self.expect or self.check):
            raise ValueError("rtol and atol are the tolerance of a check, so they need expect or check")
        return self

    @model_validator(mode="after")
    def _files_and_arguments_fit(self) -> Self:
        is_misplaced = self.runtime != COMMAND and self.model.on_device
        for part in self.artifacts:
            if part.is_folder and part not in (self.inputs, *self.files, *self.backend_libraries):
                raise ValueError("only inputs, files and backend_libraries may name a folder")
            is_misplaced = is_misplaced or part.on_device
        if is_misplaced:
            raise ValueError("only a command's program may be on the device")
        if self.files:
            names = Counter(part.entry for part in {self.model, *self.files} if not part.on_device)
            names += Counter(f.name for f in set(chain(*(part.files for part in (self.model, *self.files)))))
            entries = {part.entry for part in (self.model, *self.files) if part.files and not part.is_folder}
            if clash := next((name for name, uses in names.items() if uses > 1 + (name in entries)), None):
                raise ValueError(f"two of the files are called {clash}")
            if len(names) > MAX_FILES_PER_ARTIFACT:
                raise ValueError(f"there are more than {MAX_FILES_PER_ARTIFACT:,} files")
            sent = {file.name for part in (self.model, *self.files) for file in part.files}
            if reason := collision(sorted(sent)):
                raise ValueError(reason)
        if self.runtime == COMMAND:
            check_arguments([*self.args, *self.env.values()], self.argument_values)
        return self

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if not self.stages:
            return self
        if self.model.source != self.stages[0].model.source:
            raise ValueError("a pipeline's model is that of its first stage")
        if twice := [name for name, uses in Counter(each.name for each in self.stages).items() if uses > 1]:
            raise ValueError(f"two stages are called {twice[0]}; give each a name of its own")
        if foreign := next((field for field in _NOT_OF_PIPELINES if getattr(self, field)), None):
            raise ValueError(f"{foreign} is for one model, so it can't be set for a pipeline as a whole")
        return self

    @property
    def stage_cases(self) -> list["Case"]:
        """Each as it would run alone. The pipeline's `inputs` and its nameless shape are the first's."""
        cases: list[Case] = []
        for stage in self.stages:
            is_first = not cases
            shapes = {k: v for k, v in self.shapes.items() if k or (is_first and not stage.shapes)}
            shared: dict[str, Any] = dict(self, shapes=shapes, inputs=self.inputs if is_first else None)
            own = {
                field: shared[field] | value if isinstance(value, dict) else value or shared[field]
                for field, value in stage.settings.items()
            }
            cases.append(self.model_copy(update=own | {"stages": (), "against": None}))
        return cases

    @property
    def declared_metrics(self) -> dict[str, Metric]:
        """Those that it gives, of the ones that are not built in."""
        return self.metrics | {f"stage.{stage.name}_ms": Metric(unit="ms") for stage in self.stages}

    @property
    def model_sha256(self) -> str | None:
        if self.stages:
            return _joint_digest(part for stage in self.stages for part in (stage.model, stage.weights))
        return (self.model.beside(self.files) or self.model).digest

    @property
    def inputs_sha256(self) -> str | None:
        return _joint_digest([self.inputs, *(stage.inputs for stage in self.stages)])

    @property
    def argument_values(self) -> dict[str, Scalar]:
        """What a placeholder may name."""
        settings = {name: getattr(self, name) for name in PASSED_SETTINGS}
        return self.params | {name: value for name, value in settings.items() if value is not None}

    @property
    def package(self) -> Artifact | None:
        """The model and `files` as the one artifact that a device gets; None if nothing is sent."""
        return self.model.beside(self.files)

    @model_validator(mode="after")
    def _has_one_build(self) -> Self:
        if self.runtime_version and self.runtime_library:
            raise ValueError("runtime_version and runtime_library each choose the build; give only one")
        return self

    @property
    def artifacts(self) -> list[Artifact]:
        """Those that must be read and uploaded."""
        model = None if self.model.on_device else self.model
        named = (model, self.weights, self.inputs, self.expect, self.runtime_library, self.op_library)
        staged = [part for stage in self.stages for part in stage.artifacts.values()]
        listed = (*self.files, *self.backend_libraries, *staged)
        return list(filter(None, (*named, self.reference, *listed)))

    @property
    def reference_case(self) -> "Case | None":
        """The reference in its format's own runtime, with what chooses the work, such as a signature."""
        if self.reference is None:
            return None
        runtime = runtime_of_file(self.reference.entry) or self.runtime
        spec, is_alike = installed(runtime), runtime == self.runtime
        options = dict(spec.reference_options) if spec else {}
        if spec and is_alike:
            options |= {k: v for k, v in self.options.items() if (it := spec.option(k)) and not it.same_work}
        return Case(
            name=self.name,
            runtime=runtime,
            model=self.reference,
            options=options,
            op_library=self.op_library if is_alike else None,
            seed=self.seed,
        )

    @property
    def model_size_mb(self) -> float | None:
        """With its side files. A program or a function is no model."""
        if self.runtime in (COMMAND, PYTHON):
            return None
        parts = {part for each in self.stages or [self] for part in (each.model, each.weights) if part}
        return sum(file.size for part in parts for file in part.files) / 2**20

    @property
    def all_artifacts(self) -> list[Artifact]:
        """Side B's too."""
        return self.artifacts + (self.against.artifacts if self.against else [])

    @property
    def runs_submitted_code(self) -> bool:
        if any(other and other.runs_submitted_code for other in (self.against, self.reference_case)):
            return True
        spec = installed(self.runtime)
        libraries = self.runtime_library or self.op_library or self.backend_libraries
        return not spec or any(map(spec.brings_code, [self, *self.stage_cases])) or bool(libraries)

    def public(self) -> "Case":
        """As a job keeps it. Its files have been read, so their addresses' secrets are of no more use."""
        if all(part.public() is part for part in self.all_artifacts):
            return self
        parts: dict[str, object] = {
            field: value.public() for field, value in self if isinstance(value, Artifact | Case)
        }
        parts["stages"] = tuple(
            stage.model_copy(update={field: part.public() for field, part in stage.artifacts.items()})
            for stage in self.stages
        )
        lists = {"files": self.files, "backend_libraries": self.backend_libraries}
        return self.model_copy(update=parts | {k: tuple(map(Artifact.public, v)) for k, v in lists.items()})

    def series_params(self) -> dict[str, Scalar]:
        """Every chosen setting that changes the work, flat. It is part of a series' identity."""
        settings: dict[str, Scalar | None] = {
            "stages": ",".join(s.name + f"*{s.repeat}" * (s.repeat > 1) for s in self.stages)[:2000] or None,
            "threads": self.threads,
            "concurrency": self.concurrency,
            "batch_size": self.batch_size,
            **self.options,
            "setup_each_call": self.setup_each_call or None,
            "lock_clocks": self.lock_clocks or None,
            "cores": self.cores,
            "agent": self.agent,
            "seed": self.seed,
            "sustained": self.sustained and (self.sustained if self.sustained % 1 else int(self.sustained)),
            "runtime_version": self.runtime_version,
            "weights": self.weights.entry if self.weights else None,
            "inputs": self.inputs.entry if self.inputs else None,
            "op_library": self.op_library.entry if self.op_library else None,
            "runtime_library": self.runtime_library.entry if self.runtime_library else None,
        }
        chosen = self.params | {key: value for key, value in settings.items() if value is not None}
        chosen |= {f"param.{key}": value for key, value in self.params.items() if chosen[key] != value}
        if self.runtime == COMMAND:
            chosen |= self.argument_values | ({"args": as_param(self.args)} if self.args else {})
            chosen |= {f"env.{name}"[:200]: value for name, value in self.env.items()}
        for name, shape in self.shapes.items():
            chosen["shape" if name == SOLE_INPUT else f"shape.{name}"] = "x".join(map(str, shape))
        for name, given in self.input_values.items():
            chosen[f"input.{name}"[:200]] = _listed(given) if isinstance(given, tuple) else given
        for name, size in self.dims.items():
            chosen[f"dim.{name}" if chosen.get(name, size) != size else name] = size
        for stage in self.stages:
            own = Case(name=self.name, **stage.settings).series_params()
            own |= {f"feed.{name}": output for name, output in stage.feeds.items()}
            chosen |= {f"stage.{stage.name}.{name}"[:200]: value for name, value in own.items()}
        return {name: redact_identity(value) for name, value in chosen.items()}
