"""Expands benchmarks' axes into cases."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product, starmap
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from benchfleet.notation.written import Written, refuse, suggestion
from benchfleet.sources.addresses import as_folder_model
from benchfleet.sweeps import operators
from benchfleet.sweeps.axes import Axes, Choice
from benchfleet.sweeps.functions import given_name, one_for_each_function
from benchfleet.sweeps.names import are_formats, could_name, distinct_names
from benchfleet.sweeps.settings import settings
from benchfleet.sweeps.size import within_limits
from benchfleet_contract.artifacts import OPERATOR, Artifact
from benchfleet_contract.cases import METHOD, MODEL_FORMAT, Case
from benchfleet_contract.commands import COMMAND, PASSED_SETTINGS, placeholders
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.runtimes import RUNTIMES, installed, runtime_of_file
from benchfleet_contract.sweeps import PlacedCase, distinct, packed

_MODEL = ("model", None)
_SIDE_FILES = [
    key
    for key, each in settings().items()
    if each.form == "file" and key not in ("model", "expect", "reference")
]
_ONE_STREAM = ", whose calls benchfleet can't make overlap as they would in your program"
Point = dict[tuple[str, str | None], Choice]


def expand(written: Iterable[Axes]) -> Sequence[PlacedCase]:
    """Every combination once, in the order written, with the last axis varying fastest."""
    benchmarks = list(one_for_each_function([*map(_with_folder_models, within_limits(written))]))
    # Files are told apart only from those that they would share a name with.
    models_by_name: dict[str | None, set[tuple[str, ...]]] = defaultdict(set)
    for axes in benchmarks:
        models_by_name[given_name(axes)].update(map(_models_of, axes[_MODEL]))
    model_names = {name: _model_names(models) for name, models in models_by_name.items()}
    side_files: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for axes in benchmarks:
        given = given_name(axes)
        for name in [given] if given else [model_names[None][_models_of(each)] for each in axes[_MODEL]]:
            for key in _SIDE_FILES:
                side_files[name][key].update(_sources(axes, key))
    file_names = {
        name: {key: distinct_names(sources) for key, sources in files.items()}
        for name, files in side_files.items()
    }

    runtimes = [set(map(_runtime, _points(axes))) for axes in benchmarks]
    everywhere = set().union(*runtimes)
    _refuse_unused_settings(benchmarks, runtimes)
    _refuse_the_impossible(benchmarks)

    def every_case() -> Iterator[PlacedCase]:
        for axes, own in zip(benchmarks, runtimes, strict=True):
            given = given_name(axes)
            models = models_by_name[given]
            firsts = [first for first, *_ in models]
            several_models = len(models) > 1 and not (len({*firsts}) == len(firsts) and are_formats(firsts))
            for point in map(_own_settings, _points(axes)):
                point = _with_own_builds(point, axes, _runtime(point), own, everywhere)
                model_name = model_names[given][_models_of(point[_MODEL])]
                name = given or model_name
                params = _side_file_params(point, file_names[name])
                if several_models and model_name != name:
                    params["model"] = model_name
                yield _placed_case(point, name, params)

    cases = packed(distinct(every_case()))
    if not any(placed.case.backend_libraries for placed in cases):
        for axes in benchmarks:
            if (libraries := axes.get(("backend_libraries", None))) and libraries[0].value:
                refuse(
                    libraries[0].written, "backend_libraries needs a backend that runs on them, such as qnn"
                )
    operators.check_total_weights(placed.case for placed in cases)
    return _told_apart_by_method(_told_apart_by_files(_told_apart_by_format(cases)))


def _models_of(choice: Choice) -> tuple[str, ...]:
    """The source of each stage's model, or of the only one."""
    return tuple(stage.model.source for stage in choice.stages) or (choice.value.source,)


def _model_names(models: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    alone = distinct_names((each[0] for each in models if len(each) == 1), by_format=True)
    staged = distinct_names((source for each in models if each[1:] for source in each), by_format=True)
    return {each: "+".join(map((staged if each[1:] else alone).__getitem__, each))[-200:] for each in models}


def _told_apart_by_format(cases: Sequence[PlacedCase]) -> Sequence[PlacedCase]:
    """Where a runtime runs one network in two formats, those that are not its own get a param."""

    def network(case: Case) -> object:
        return case.name, case.runtime, case.params.get("model")

    def file_type(case: Case) -> str:
        return PurePosixPath(case.model.entry).suffix.lower()

    types = defaultdict(set)
    for placed in cases:
        if not placed.skip_reason and placed.case.runtime not in (COMMAND, PYTHON):
            types[network(placed.case)].add(file_type(placed.case))
    if all(len(found) == 1 for found in types.values()):
        return cases
    params = {}
    for index, placed in enumerate(cases):
        case, spec = placed.case, RUNTIMES.load(placed.case.runtime)
        own = (*spec.file_types, *spec.also_runs)[:1]
        if len(found := types[network(case)]) > 1 and file_type(case) in found - {*own}:
            params[index] = {MODEL_FORMAT: file_type(case)[1:]}
    return _with_params(cases, params)


def _with_params(
    cases: Sequence[PlacedCase], by_index: Mapping[int, Mapping[str, str]]
) -> Sequence[PlacedCase]:
    def changed(index: int, placed: PlacedCase) -> PlacedCase:
        if index not in by_index:
            return placed
        case = placed.case.model_copy(update={"params": {**placed.case.params, **by_index[index]}})
        return placed.model_copy(update={"case": case})

    return packed(starmap(changed, enumerate(cases))) if by_index else cases


def _with_folder_models(axes: Axes) -> Axes:
    """A program's name may have no file type either."""
    chosen = [installed(choice.value) for choice in axes.get(("runtime", None), []) if choice.value]
    if _MODEL not in axes or not all(spec and spec.folder_file for spec in chosen):
        return axes
    models = [
        c if c.command is not None or not c.value else c._replace(value=as_folder_model(c.value))
        for c in axes[_MODEL]
    ]
    return axes | {_MODEL: models}


def _told_apart_by_files(cases: Sequence[PlacedCase]) -> Sequence[PlacedCase]:
    """A series doesn't know its files, so cases that differ in nothing else get a param that names them."""
    alike = defaultdict(list)
    for index, placed in enumerate(cases):
        case = placed.case
        if case.runtime == COMMAND or case.backend_libraries:
            key = "files" if case.runtime == COMMAND else "backend_libraries"
            alike[key, case.name, repr(case.series_params())].append(index)
    params = {}
    for (key, *_), indexes in alike.items():
        sources = {index: {part.source for part in getattr(cases[index].case, key)} for index in indexes}
        common = set.intersection(*sources.values())
        names = distinct_names(set.union(*sources.values()))
        for index in indexes:
            if own := ",".join(sorted(names[source] for source in sources[index] - common)):
                params[index] = {key: own[:2000]}
    return _with_params(cases, params)


def _told_apart_by_method(cases: Sequence[PlacedCase]) -> Sequence[PlacedCase]:
    """Cases of one series get a label for each way in which they are measured differently."""
    methods = [tuple(getattr(placed.case, key) for key in METHOD) for placed in cases]
    if len(set(methods)) == 1:
        return cases
    alike = defaultdict(list)
    for index, placed in enumerate(cases):
        case = placed.case
        alike[case.name, case.runtime, case.backend, repr(case.series_params()), placed.devices].append(index)
    labels: dict[int, dict[str, str]] = defaultdict(dict)
    for indexes in alike.values():
        for key, *values in zip(METHOD, *(methods[index] for index in indexes), strict=True):
            for index, value in zip(indexes, values, strict=True) if len(set(values)) > 1 else ():
                labels[index][key] = "default" if value is None else str(value).removesuffix(".0")
    return packed(
        placed.model_copy(update={"labels": labels[index] | placed.labels}) if index in labels else placed
        for index, placed in enumerate(cases)
    )


def _sources(axes: Axes, key: str) -> list[str]:
    return [choice.value.source for choice in axes.get((key, None), []) if choice.value]


def _points(axes: Axes) -> Iterator[Point]:
    for choices in product(*axes.values()):
        yield {slot: choice for slot, choice in zip(axes, choices, strict=True) if choice.value is not None}


def _own_settings(point: Point) -> Point:
    runtime, unused = _runtime(point), set()
    if runtime == COMMAND:
        used = placeholders([*_arguments(point), *(c.value for (key, _), c in point.items() if key == "env")])
        unused = {key for (key, _), c in point.items() if c.shared and key in {*PASSED_SETTINGS} - used}
    backend = point.get(("backend", None))
    if not RUNTIMES.load(runtime).may_need_libraries(backend.value if backend else None):
        unused.add("backend_libraries")
    return {
        slot: choice
        for slot, choice in point.items()
        if slot[0] not in unused and _takes(runtime, *slot, point)
    }


def _takes(runtime: str, key: str, entry: str | None, beside: Axes | Point) -> bool:
    spec = RUNTIMES.load(runtime)
    return (
        bool(spec.option(entry or ""))
        if key == "options"
        else settings()[key].target not in spec.lacking(is_scored=("reference", None) in beside)
    )


def _arguments(point: Point) -> tuple[str, ...]:
    more = point.get(("args", None))
    return (*(point[_MODEL].command or ()), *(more.value if more else ()))


def _refuse_unused_settings(benchmarks: list[Axes], runtimes: list[set[str]]) -> None:
    """A setting must suit some runtime among the cases that it was written for."""
    everywhere = set().union(*runtimes)
    for axes, own in zip(benchmarks, runtimes, strict=True):
        for (key, entry), (choice, *_) in axes.items():
            reached = sorted(everywhere if choice.shared else own)
            remedies = {each: RUNTIMES.load(each).instead.get(key) for each in reached}
            if choice.value is None or any(
                _takes(each, key, entry, axes) and not remedies[each] for each in reached
            ):
                continue
            if key != "options":
                why = _ONE_STREAM * (key == "concurrency")
                why += "".join(f". {remedy}" for remedy in remedies.values() if remedy)
                refuse(choice.written, f"{key} is not a setting of {' or '.join(reached)}{why}")
            known = [option.title for runtime in reached for option in RUNTIMES.load(runtime).options]
            hint = f". {suggestion(str(entry)[:100], known)}" if known else ""
            refuse(choice.written, f"{str(entry)[:100]} is not a setting of {' or '.join(reached)}{hint}")


def _misfit(point: Point) -> tuple[str, str] | None:
    """The setting that makes no sense for this model, and why."""
    spec, entry = RUNTIMES.load(_runtime(point)), point[_MODEL].value.entry
    if point[_MODEL].value.source.startswith(OPERATOR) and not spec.runs_onnx:
        able = " or ".join(name for name, each in RUNTIMES.working().items() if each.runs_onnx)
        return "runtime", f"an op is an ONNX model, so it runs on {able}, not {spec.name}"
    types = (*spec.file_types, *spec.also_runs)
    if types and runtime_of_file(entry) and not entry.lower().endswith(types):
        return "runtime", f"{spec.name} runs {' and '.join(types)} files, not {entry}"
    if point[_MODEL].stages and "stages" not in spec.settings:
        able = ", ".join(name for name, each in RUNTIMES.working().items() if "stages" in each.settings)
        refuse(point[_MODEL].written, f"{spec.name} can't pass outputs on, so it runs no stages; {able} do")
    if (backend := point.get(("backend", None))) and spec.backends and backend.value not in spec.backends:
        return "backend", f"{spec.name} has no backend {backend.value!r}; it has {', '.join(spec.backends)}"
    return None


def _refuse_the_impossible(benchmarks: list[Axes]) -> None:
    """A runtime or a backend passes over the models that it makes no sense for, but must suit one."""
    slots = (("runtime", None), ("backend", None))
    refusals: dict[object, tuple[Written, str]] = {}
    used: set[object] = set()
    for axes in benchmarks:
        for point in _points({slot: axes[slot] for slot in (_MODEL, *slots) if slot in axes}):
            chosen = {key: point[key, None] for key, _ in slots if (key, None) in point}
            marks = {key: (id(choice.written), choice.value) for key, choice in chosen.items()}
            if misfit := _misfit(point):
                key, reason = misfit
                refusals.setdefault(marks[key], (chosen[key].written, reason))
                marks = {"runtime": marks["runtime"]} if key == "backend" and "runtime" in marks else {}
            used.update(marks.values())
    for mark, (written, reason) in refusals.items():
        if mark not in used:
            refuse(written, reason)


def _side_file_params(point: Point, file_names: dict[str, dict[str, str]]) -> dict[str, str]:
    """A series knows inputs and libraries by file name alone, so namesakes need telling apart."""
    params = {}
    for key, names in file_names.items():
        if choice := point.get((key, None)):
            name = names[choice.value.source]
            if "/" in name:
                params[f"{key}_from"] = name
    return params


def _operator_fields(point: Point) -> tuple[Point, dict[str, Any]]:
    """The settings that remain once an operator has taken its parameters, and the fields that it fills."""
    model = point[_MODEL]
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
    return rest | {_MODEL: model._replace(value=fields.pop("model"))}, fields


def _refuse_settings_as_params(point: Point) -> None:
    for (key, entry), choice in point.items():
        if key != "params" or entry == "op":
            continue
        is_shared = entry in settings() and settings()[entry].target != "options"
        if is_shared or _takes(_runtime(point), "options", entry, point):
            kind = "setting" if entry in settings() else "option"
            refuse(
                choice.written,
                f"params.{entry} would be recorded but not applied; use the {kind} {entry} itself",
            )


def _naming_params(point: Point) -> dict[str, str]:
    """Written params that name the case's own files, as the grid does, so that one case can be run alone."""
    found = {}
    for (key, entry), choice in point.items():
        if key != "params" or entry is None or not isinstance(choice.value, str):
            continue
        own = point.get((entry.removesuffix("_from"), None))
        if own and (entry in ("model", "files", "backend_libraries") or entry.endswith("_from")):
            files = own.value if isinstance(own.value, tuple) else [own.value]
            if could_name(choice.value, (file.source for file in files if isinstance(file, Artifact))):
                found[entry] = choice.value
    return found


def _placed_case(point: Point, name: str, params: dict[str, str]) -> PlacedCase:
    if naming := _naming_params(point):
        params = params | {key: value for key, value in naming.items() if (key, value) != ("model", name)}
        point = {slot: each for slot, each in point.items() if slot[0] != "params" or slot[1] not in naming}
    fields: dict[str, Any] = {"params": params}
    misfit = _misfit(point)
    if point[_MODEL].value.source.startswith(OPERATOR):
        point, fields = _operator_fields(point)
        fields["params"] = params | fields["params"]
    elif _runtime(point) != PYTHON:
        _refuse_settings_as_params(point)
    # Sorted, so that the order of a mapping's entries never makes two equal cases differ.
    for (key, entry), choice in sorted(point.items(), key=lambda item: item[0][1] or ""):
        if entry is None:
            fields[settings()[key].target] = choice.value
        elif key == "budgets":
            fields[key] = (*fields.get(key, ()), *choice.value)
        else:
            fields.setdefault(settings()[key].target, {})[entry] = choice.value
    if stages := point[_MODEL].stages:
        fields["stages"] = stages
    fields |= {"name": name, "runtime": _runtime(point), "args": _arguments(point)}
    if _MODEL in point and point[_MODEL].function:
        fields["function"] = point[_MODEL].function
    _read_options(point, fields)
    if misfit:
        fields["skip_reason"] = misfit[1]
    placement = {field: fields.pop(field) for field in PlacedCase.model_fields if field in fields}
    try:
        return PlacedCase(case=Case(**fields), **placement)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        refuse(
            point[_MODEL].written,
            f"{'.'.join(str(at) for at in problem['loc'] if at != 'case') or name}: {message}",
        )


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


def _runtime(point: Point) -> str:
    model = point[_MODEL]
    chosen = point.get(("runtime", None))
    if model.command is not None:
        if chosen and chosen.value != COMMAND and not chosen.shared:
            refuse(chosen.written, f"a command's runtime is {COMMAND}, not {chosen.value}")
        return COMMAND
    runtime = chosen.value if chosen else runtime_of_file(model.value.entry)
    if runtime is None:
        known = ", ".join(each for spec in RUNTIMES.working().values() for each in spec.file_types)
        refuse(model.written, f"{model.value.entry} is not a known type of model ({known}); name its runtime")
    if chosen and runtime not in RUNTIMES.names():
        refuse(chosen.written, f"unknown runtime {runtime!r}. {suggestion(runtime, RUNTIMES.names())}")
    return str(runtime)


def _with_own_builds(
    point: Point, axes: Axes, runtime: str, in_benchmark: Collection[str], in_sweep: Collection[str]
) -> Point:
    """Without a build that is plainly for another runtime that it was also written for."""

    def suits(key: str, choice: Choice) -> bool:
        owners = _owners(key, choice)
        return runtime in owners or owners.isdisjoint(in_sweep if choice.shared else in_benchmark)

    point = dict(point)
    for key in ("runtime_library", "runtime_version"):
        if (key, None) in point and not suits(key, point[key, None]):
            # A repeated case runs once, but dropping the setting would add a case on the default build.
            own = next((choice for choice in axes[key, None] if suits(key, choice)), None)
            if own and own.value is not None:
                point[key, None] = own
            else:
                del point[key, None]
    return point


def _owners(key: str, choice: Choice) -> set[str]:
    if choice.value is None:
        return set()
    patterns = {name: spec.releases for name, spec in RUNTIMES.working().items() if spec.releases}
    if key == "runtime_version":
        return {name for name, pattern in patterns.items() if re.fullmatch(pattern, choice.value)}
    return {name for name in patterns if name in PurePosixPath(choice.value.entry).name.lower()}
