"""Expands benchmarks' axes into cases."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from benchfleet.notation.written import refuse
from benchfleet.sources.addresses import as_folder_model
from benchfleet.sweeps import operators
from benchfleet.sweeps.axes import Axes
from benchfleet.sweeps.case_names import CaseNames, method_of, naming_params, told_apart
from benchfleet.sweeps.functions import given_name, one_for_each_function
from benchfleet.sweeps.points import (
    KIND,
    MODEL,
    Point,
    arguments_of,
    misfit,
    own_settings,
    points_of,
    runtime_of,
    with_own_builds,
)
from benchfleet.sweeps.refusals import (
    refuse_settings_as_params,
    refuse_the_impossible,
    refuse_unused_libraries,
    refuse_unused_settings,
)
from benchfleet.sweeps.settings import settings
from benchfleet.sweeps.size import within_limits
from benchfleet_contract.artifacts import OPERATOR
from benchfleet_contract.cases import Case
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.runtimes import RUNTIMES, installed
from benchfleet_contract.sweeps import PlacedCase, distinct, packed

_PLACEMENT = tuple(PlacedCase.model_fields)


def expand(written: Iterable[Axes]) -> Sequence[PlacedCase]:
    """Every combination once, in the order written, with the last axis varying fastest."""
    benchmarks = list(one_for_each_function([*map(_with_folder_models, within_limits(written))]))
    names = CaseNames(benchmarks)
    runtimes = [set(map(runtime_of, points_of(axes, only=KIND))) for axes in benchmarks]
    everywhere = set().union(*runtimes)
    refuse_unused_settings(benchmarks, runtimes)
    refuse_the_impossible(benchmarks)
    # One case of each kind, so that a large grid is gone through again only if it has to be.
    samples: dict[object, Case] = {}

    def every_case() -> Iterator[PlacedCase]:
        for axes, own in zip(benchmarks, runtimes, strict=True):
            given = given_name(axes)
            kinds: dict[tuple[int, ...], tuple[str, tuple[str, str] | None]] = {}
            for point in points_of(axes):
                if (kind := tuple([id(point.get(slot)) for slot in KIND])) not in kinds:
                    kinds[kind] = runtime_of(point), misfit(point)
                runtime, unfit = kinds[kind]
                point = with_own_builds(own_settings(point, runtime), axes, runtime, own, everywhere)
                placed = _placed_case(point, runtime, unfit and unfit[1], *names.of(point, given))
                case = placed.case
                samples[case.model.source, runtime, bool(case.backend_libraries), method_of(case)] = case
                yield placed

    cases = packed(distinct(every_case()))
    if not any(case.backend_libraries for case in samples.values()):
        refuse_unused_libraries(benchmarks)
    operators.check_total_weights(samples.values())
    return told_apart(cases, samples.values())


def _with_folder_models(axes: Axes) -> Axes:
    """A program's name may have no file type either."""
    chosen = [installed(choice.value) for choice in axes.get(("runtime", None), []) if choice.value]
    if MODEL not in axes or not all(spec and spec.folder_file for spec in chosen):
        return axes
    models = [
        c if c.command is not None or not c.value else c._replace(value=as_folder_model(c.value))
        for c in axes[MODEL]
    ]
    return axes | {MODEL: models}


def _placed_case(
    point: Point, runtime: str, skip_reason: str | None, name: str, params: dict[str, str]
) -> PlacedCase:
    if naming := naming_params(point):
        params = params | {key: value for key, value in naming.items() if (key, value) != ("model", name)}
        point = {slot: each for slot, each in point.items() if slot[0] != "params" or slot[1] not in naming}
    fields: dict[str, Any] = {"params": params}
    if point[MODEL].value.source.startswith(OPERATOR):
        point, fields = _operator_fields(point)
        fields["params"] = params | fields["params"]
    elif runtime != PYTHON:
        refuse_settings_as_params(point, runtime)
    # Sorted, so that the order of a mapping's entries never makes two equal cases differ.
    for (key, entry), choice in sorted(point.items(), key=lambda item: item[0][1] or ""):
        if entry is None:
            fields[settings()[key].target] = choice.value
        elif key == "budgets":
            fields[key] = (*fields.get(key, ()), *choice.value)
        else:
            fields.setdefault(settings()[key].target, {})[entry] = choice.value
    if stages := point[MODEL].stages:
        fields["stages"] = stages
    fields |= {"name": name, "runtime": runtime, "args": arguments_of(point)}
    if point[MODEL].function:
        fields["function"] = point[MODEL].function
    _read_options(point, fields)
    if skip_reason:
        fields["skip_reason"] = skip_reason
    placement = {field: fields.pop(field) for field in _PLACEMENT if field in fields}
    try:
        return PlacedCase.model_validate({"case": fields, **placement})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        refuse(
            point[MODEL].written,
            f"{'.'.join(str(at) for at in problem['loc'] if at != 'case') or name}: {message}",
        )


def _operator_fields(point: Point) -> tuple[Point, dict[str, Any]]:
    """The settings that remain once an operator has taken its parameters, and the fields that it fills."""
    model = point[MODEL]
    given, rest = {}, {}
    for (key, entry), choice in point.items():
        if key in operators.SIZING_SETTINGS and not choice.shared:
            refuse(choice.written, f"{key} doesn't size an op; give its sizes as params")
        if key in ("params", "batch_size"):
            given[entry or key] = (choice.value, choice.written)
        elif key not in (*operators.SIZING_SETTINGS, "model"):
            rest[key, entry] = choice
    if "batch" in given and (setting := point.get(("batch_size", None))):
        if setting.written.where.startswith("--"):  # Options override a file, and a benchmark its defaults.
            del given["batch"]
        elif setting.shared:
            del given["batch_size"]
    fields = operators.case_fields(model.value, model.written, given)
    return rest | {MODEL: model._replace(value=fields.pop("model"))}, fields


def _read_options(point: Point, fields: dict[str, Any]) -> None:
    """One that needs a backend implies it. Written for a whole file, it passes over the other backends."""
    for name, text in list(fields.get("options", {}).items()):
        option, choice = RUNTIMES.load(fields["runtime"]).option(name), point["options", name]
        assert option
        try:
            fields["options"][name] = option.read(text)
        except ValueError as error:
            refuse(choice.written, str(error))
        if (
            option.backend
            and fields.setdefault("backend", option.backend) != option.backend
            and choice.shared
        ):
            del fields["options"][name]
