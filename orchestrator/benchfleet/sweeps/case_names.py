"""Names a grid's cases, and gives params and labels to those that would otherwise be one series."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import starmap
from operator import attrgetter
from pathlib import PurePosixPath

from benchfleet.sweeps.axes import Axes, Choice
from benchfleet.sweeps.functions import given_name
from benchfleet.sweeps.names import are_formats, could_name, distinct_names
from benchfleet.sweeps.points import (
    MODEL,
    Point,
)
from benchfleet.sweeps.settings import settings
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import METHOD, MODEL_FORMAT, Case
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_contract.sweeps import PlacedCase, packed

_SIDE_FILES = [
    key
    for key, each in settings().items()
    if each.form == "file" and key not in ("model", "expect", "reference")
]
method_of = attrgetter(*METHOD)


class CaseNames:
    """Files are told apart only from those that they would share a name with."""

    def __init__(self, benchmarks: Sequence[Axes]) -> None:
        models_by_name: dict[str | None, set[tuple[str, ...]]] = defaultdict(set)
        for axes in benchmarks:
            models_by_name[given_name(axes)].update(map(_models_of, axes[MODEL]))
        self._models = {name: _model_names(models) for name, models in models_by_name.items()}
        self._shared = {name for name, models in models_by_name.items() if _are_several(models)}
        side_files: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for axes in benchmarks:
            given = given_name(axes)
            for name in [given] if given else [self._models[None][_models_of(each)] for each in axes[MODEL]]:
                for key in _SIDE_FILES:
                    side_files[name][key].update(_sources(axes, key))
        self._files = {
            name: {key: distinct_names(sources) for key, sources in files.items() if sources}
            for name, files in side_files.items()
        }

    def of(self, point: Point, given: str | None) -> tuple[str, dict[str, str]]:
        """Its name, and the params that tell it from its namesakes."""
        model_name = self._models[given][_models_of(point[MODEL])]
        name = given or model_name
        params = _side_file_params(point, self._files[name])
        if given in self._shared and model_name != name:
            params["model"] = model_name
        return name, params


def told_apart(cases: Sequence[PlacedCase], samples: Collection[Case]) -> Sequence[PlacedCase]:
    """`samples` hold every model, runtime and method among the cases, with libraries and without."""
    if len({case.model.entry for case in samples}) > 1:
        cases = _told_apart_by_format(cases)
    if any(case.runtime == COMMAND or case.backend_libraries for case in samples):
        cases = _told_apart_by_files(cases)
    return _told_apart_by_method(cases) if len({*map(method_of, samples)}) > 1 else cases


def _are_several(models: Collection[tuple[str, ...]]) -> bool:
    """And not the formats of one."""
    firsts = [first for first, *_ in models]
    return len(models) > 1 and not (len({*firsts}) == len(firsts) and are_formats(firsts))


def _models_of(choice: Choice) -> tuple[str, ...]:
    """The source of each stage's model, or of the only one."""
    return tuple(stage.model.source for stage in choice.stages) or (choice.value.source,)


def _model_names(models: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    alone = distinct_names((each[0] for each in models if len(each) == 1), by_format=True)
    staged = distinct_names((source for each in models if each[1:] for source in each), by_format=True)
    return {each: "+".join(map((staged if each[1:] else alone).__getitem__, each))[-200:] for each in models}


def _sources(axes: Axes, key: str) -> list[str]:
    return [choice.value.source for choice in axes.get((key, None), []) if choice.value]


def _side_file_params(point: Point, file_names: dict[str, dict[str, str]]) -> dict[str, str]:
    """A series knows inputs and libraries by file name alone, so namesakes need telling apart."""
    params = {}
    for key, names in file_names.items():
        if choice := point.get((key, None)):
            name = names[choice.value.source]
            if "/" in name:
                params[f"{key}_from"] = name
    return params


def naming_params(point: Point) -> dict[str, str]:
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
    methods = [method_of(placed.case) for placed in cases]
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


def _with_params(
    cases: Sequence[PlacedCase], by_index: Mapping[int, Mapping[str, str]]
) -> Sequence[PlacedCase]:
    def changed(index: int, placed: PlacedCase) -> PlacedCase:
        if index not in by_index:
            return placed
        case = placed.case.model_copy(update={"params": {**placed.case.params, **by_index[index]}})
        return placed.model_copy(update={"case": case})

    return packed(starmap(changed, enumerate(cases))) if by_index else cases
