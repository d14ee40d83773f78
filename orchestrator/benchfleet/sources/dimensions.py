"""Fits a sweep to its models: to the inputs that they declare, and the settings that they decide."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain, islice, product
from math import prod
from pathlib import Path

from benchfleet.sources.companions import folder_files
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import MAX_NAMESAKE_INPUTS, SOLE_INPUT, Case, UsualSize
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.onnx_files import DeclaredShape, declared_inputs
from benchfleet_contract.runtimes import RUNTIMES, runtime_of_file
from benchfleet_contract.runtimes.onnxruntime import SPEC as ONNX
from benchfleet_contract.sweeps import PlacedCase, SweepRequest, distinct, packed

Inputs = Mapping[str, DeclaredShape | None]


def fitted_to_models(
    request: SweepRequest,
    files_of: Callable[[Artifact], Mapping[str, Path]],
    usual_sizes: Callable[[Artifact], dict[str, UsualSize]] = lambda model: {},
) -> SweepRequest:
    """A dimension or a value is left off the models that lack it.

    A name that no model of the sweep has is a mistake. It stays, so that its jobs fail and say so.
    """

    files_of = cache(files_of)

    @cache
    def read_model(runtime: str, model: Artifact) -> Callable[[Case], Case]:
        return RUNTIMES.load(runtime).read_model(model.entry, files_of(model))

    def settled(case: Case) -> Case:
        if case.stages:  # Where files decide their backends, one stage's stands for the pipeline's.
            own = {settled(s.model_copy(update={"backend": None})).backend: s for s in case.stage_cases}
            leading = next(
                (own[each] for each in (case.backend, *RUNTIMES.load(case.runtime).backends) if each in own),
                None,
            )
            return case.model_copy(update={"backend": settled(leading).backend}) if leading else case
        if not files_of(case.model):
            return case
        with RUNTIMES.calling(case.runtime):
            try:
                return read_model(case.runtime, case.model)(case)
            except (ValueError, OSError) as error:
                reason = str(error)
        is_folder = case.model.entry == RUNTIMES.load(case.runtime).folder_file
        raise InputError(f"{f'{case.name}/' if is_folder else ''}{case.model.entry}: {reason}")

    @cache
    def inputs_of(model: Artifact) -> Inputs | None:
        file = files_of(model).get(model.entry) if model.entry.lower().endswith(".onnx") else None
        return declared_inputs(file) if file else None

    @cache
    def dynamic_inputs(model: Artifact) -> Inputs:
        """An old model lists its hundreds of weights as inputs too."""
        declared = (inputs_of(model) or {}).items()
        return {
            name: shape for name, shape in declared if not all(isinstance(dim, int) for dim in shape or ())
        }

    def other_backends(case: Case) -> str | None:
        """Why the model can't run on the backend that was asked for, if it can on another."""
        try:
            settled(case)
        except InputError as error:
            settled(case.model_copy(update={"backend": None}))
            return str(error)
        return None

    usual_sizes = cache(usual_sizes)
    dimensions_of = cache(lambda model: _dimensions(inputs_of(model) or {}))
    is_onnx = cache(lambda entry: runtime_of_file(entry) in (None, ONNX.name))
    known_dims: set[str] = set()
    known_inputs: set[str] = set()
    sole_inputs: set[tuple[str, ...]] = set()
    onnx_models: dict[str, set[Artifact]] = defaultdict(set)
    asks_for_libraries = False
    reasons: list[str | None] = []
    in_use = set()
    for placed in request.cases:
        for side in (each for whole in placed.sides for each in (whole, *whole.stage_cases)):
            if side.dims:
                known_dims |= dimensions_of(side.model)
            if side.input_values:
                known_inputs.update(inputs_of(side.model) or ())
            if side.shapes and len(sole := dynamic_inputs(side.model)) == 1:
                sole_inputs.add((side.name, *sole))
            if side.model.entry.lower().endswith(".onnx"):
                onnx_models[side.name].add(side.model)
            asks_for_libraries |= bool(side.backend_libraries)
        is_chosen = placed.case.backend and not placed.case.against
        reasons.append(placed.skip_reason or (other_backends(placed.case) if is_chosen else None))
        if not reasons[-1]:
            in_use.add(placed.case.backend)

    @cache
    def namesake_inputs(name: str) -> tuple[tuple[str, DeclaredShape], ...]:
        """Empty unless the ONNX models of that name agree."""
        models = onnx_models.get(name, ())
        found = {
            tuple((k, v) for k, v in (inputs_of(each) or {}).items() if v is not None) for each in models
        }
        return found.pop()[:MAX_NAMESAKE_INPUTS] if len(found) == 1 else ()

    def in_its_own_words(case: Case) -> Case:
        """Only ONNX keeps the names of dimensions, and each format names its inputs in its own way."""
        inputs = () if case.stages else namesake_inputs(case.name)
        lent = {name for name in _dimensions(dict(inputs)) if "batch" not in name.lower()}
        dims = {name: size for name, size in case.dims.items() if name not in known_dims - lent}
        batch = next((case.dims[name] for name in case.dims.keys() - dims if "batch" in name.lower()), None)
        update: dict[str, object] = {"dims": dims, "batch_size": case.batch_size or batch or None}
        if case.shapes or case.input_values or _dimensions(dict(inputs)):
            update["namesake_inputs"] = inputs
        if (case.name, *case.shapes) in sole_inputs:
            update["shapes"] = {SOLE_INPUT: next(iter(case.shapes.values()))}
        return case.model_copy(update=update)

    def fitted(case: Case) -> Case:
        is_sized = case.dims or case.shapes or case.name in onnx_models
        if is_sized and not is_onnx(case.model.entry) and "dims" in RUNTIMES.load(case.runtime).settings:
            case = in_its_own_words(case)
        case = settled(case)
        update: dict[str, object] = {"against": fitted(case.against)} if case.against else {}
        takes_dims = RUNTIMES.load(case.runtime).runs_onnx and not case.operation
        models = [each.model for each in case.stages or [case]]
        if takes_dims and all(inputs_of(model) is not None for model in models):
            inputs = {name for model in models if case.input_values for name in inputs_of(model) or ()}
            if foreign := case.dims and case.dims.keys() & (
                known_dims - _dimensions(*map(dynamic_inputs, models))
            ):
                update["dims"] = {name: size for name, size in case.dims.items() if name not in foreign}
            if foreign := {name for name in case.input_values if name in known_inputs and name not in inputs}:
                update["input_values"] = {k: v for k, v in case.input_values.items() if k not in foreign}
            dynamic = dynamic_inputs(case.model)
            if dynamic and _may_lack_sizes(case, dynamic) and (usual := usual_sizes(case.model)):
                update["usual_sizes"] = usual
        return case.model_copy(update=update) if update else case

    def fitted_cases() -> Iterator[tuple[PlacedCase, bool]]:
        """Each with whether it has changed."""
        room = MAX_JOBS_PER_SWEEP
        for placed, reason in zip(request.cases, reasons, strict=True):
            # A backend that no model of the sweep can run on is refused.
            if reason and (placed.skip_reason or placed.case.backend in in_use):
                room -= 1
                yield placed.model_copy(update={"skip_reason": reason}), not placed.skip_reason
                continue
            case = fitted(placed.case)
            inputs = inputs_of(case.model) if case.input_values and not case.against else None
            for each in _one_value_each(case, inputs, room) if inputs else [case]:
                room -= 1
                yield (
                    (placed, False)
                    if each is placed.case
                    else (placed.model_copy(update={"case": each}), True)
                )

    rest = fitted_cases()
    for kept, (first, is_changed) in enumerate(rest):
        if is_changed:
            cases = chain(islice(request.cases, kept), [first], (each for each, _ in rest))
            request = request.model_copy(update={"cases": packed(distinct(cases))})
    if asks_for_libraries and not any(side.backend_libraries for side in request.sides()):
        raise InputError("backend_libraries needs a model that was lowered for a backend such as qnn")
    return request


def _dimensions(*models: Inputs) -> set[str]:
    return {dim for each in models for shape in each.values() for dim in shape or () if isinstance(dim, str)}


def _may_lack_sizes(case: Case, inputs: Inputs) -> bool:
    """Only then are the files beside the model worth fetching."""
    whole = {name: shape for name, shape in inputs.items() if {name, SOLE_INPUT} & case.shapes.keys()}
    sized = case.dims.keys() | _dimensions(whole)
    return not case.inputs and any(
        not isinstance(dim, int) and dim not in sized and "batch" not in str(dim).lower()
        for name, shape in inputs.items()
        if shape and name not in whole
        for dim in shape[1:] or shape
    )


def _one_value_each(case: Case, inputs: Inputs, room: int) -> Iterator[Case]:
    """A list for an input that holds a single value is an axis."""
    axes = {
        name: given
        for name, given in case.input_values.items()
        if isinstance(given, tuple) and (shape := inputs.get(name)) is not None and {*shape} <= {1}
    }
    if prod(map(len, axes.values())) > room:
        raise InputError(f"The inputs' values take the sweep over the limit of {MAX_JOBS_PER_SWEEP:,} jobs.")
    for point in product(*axes.values()):
        chosen = case.input_values | dict(zip(axes, point, strict=True))
        yield case.model_copy(update={"input_values": chosen}) if axes else case


def local_files(model: Artifact) -> dict[str, Path]:
    """Those that are at hand without reading the source, as for a dry run."""
    path = Path(model.source)
    if "://" in model.source:
        return {}
    if model.is_folder:
        return folder_files(model) if path.is_dir() else {}
    return {model.entry: path} if path.is_file() else {}
