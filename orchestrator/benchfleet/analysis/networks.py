"""Tells when models in several formats, or under several runtimes, are one network doing the same work."""

from collections.abc import Callable, Hashable, Sequence

from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.work import is_model, is_setting, work_key, work_params
from benchfleet_contract.cases import MODEL_FORMAT
from benchfleet_contract.metrics import leading
from benchfleet_contract.results import QUANTISED, Result
from benchfleet_contract.runtimes.onnxruntime import CPU_BACKENDS

# Every runtime has these, so a fair race gives each the same.
_FOR_ALL = {"threads", "cores", "lock_clocks", "sustained", "sustained_phase", "model"}
# Bindings add up to 0.02 ms, each a different amount.
_SHORT_FOR_PYTHON_MS = 0.2


def is_race(results: Sequence[Result]) -> bool:
    """Whether results of one name come from several runtimes or formats."""
    return all(map(is_model, results)) and len(set(map(entrant, results))) > 1


def entrant(result: Result) -> Hashable:
    return result.runtime, result.params.get(MODEL_FORMAT)


def in_races(results: Sequence[Result]) -> list[Result]:
    """Those of the models that several runtimes ran under one name, and the `language_rivals`."""
    named, rivals = grouped(filter(is_model, results), lambda each: each.name), language_rivals(results)
    raced = (own for name, own in named.items() if name in rivals or len({each.runtime for each in own}) > 1)
    return [each for own in raced for each in own]


def language_rivals(results: Sequence[Result]) -> set[str]:
    """The names of language models that each have one runtime, if they have several between them.

    A file is called after its quantisation and a folder after its builder, so they seldom share a name.
    Their tokens make the work the same.
    """
    named = grouped((each for each in results if leading(each.metrics)), lambda each: each.name)
    lone = {name: own[0].runtime for name, own in named.items() if len({each.runtime for each in own}) == 1}
    return set(lone) if len(set(lone.values())) > 1 else set()


def load(result: Result) -> Hashable:
    """What a sample was fed. Formats differ in their inputs' names, order and layout; ncnn has no batch."""
    environment = result.environment
    shapes = found.values() if isinstance(found := environment.get("shapes"), dict) else ()
    sizes = (sorted(str(size) for size in shape if size != 1) for shape in shapes if isinstance(shape, list))
    return repr((sorted(sizes), environment.get("inputs_sha256"), environment.get("requests", 1)))


def uneven_terms(results: Sequence[Result]) -> list[list[str]]:
    """For each rival, what keeps the race from being even: its precision, its threads or its binding."""
    said: list[list[str]] = [[] for _ in results]
    for what, read in (("precision", _precision), ("threads", _cpu_threads)):
        found = [read(each) for each in results]
        if len({str(each) for each in found if each}) > 1:
            said = [[*own, f"{what} {each or 'unknown'}"] for own, each in zip(said, found, strict=True)]
    for own, each in zip(said, results, strict=True):
        is_short = each.median_ms is not None and each.median_ms < _SHORT_FOR_PYTHON_MS
        if is_short and results[1:] and each.environment.get("agent") == "python":
            own.append("so short that the call from Python counts")
    return said


def _cpu_threads(result: Result) -> object:
    return result.environment.get("threads") if result.backend in CPU_BACKENDS else None


def _precision(result: Result) -> str | None:
    """That of the arithmetic where the runtime tells it, or else the model's."""
    found = next(
        filter(None, map(result.environment.get, ("precision", "model_precision", "quantization"))), None
    )
    return (
        {"i8": QUANTISED, "fp32": "f32", "fp16": "f16"}.get(found, found) if isinstance(found, str) else None
    )


def work_keys(results: Sequence[Result]) -> Callable[[Result], Hashable]:
    """As `work_key`, but the formats of a network do one piece of work."""
    spellings = {}
    for name, own in grouped(filter(is_model, results), lambda each: each.name).items():
        files = {(entrant(each), each.params.get("model"), each.model_sha256) for each in own}
        # Two versions of one file are two networks.
        if is_race(own) and len(files) == len({file[:2] for file in files}):
            spellings[name] = own_spellings(own)

    def key(result: Result) -> Hashable:
        if result.name not in spellings or not is_model(result):
            return work_key(result)
        params = {k: v for k, v in work_params(result).items() if k not in spellings[result.name]}
        return result.name, repr(sorted(params.items())), load(result)

    return key


def own_settings(results: Sequence[Result]) -> set[str]:
    """The params that tune one runtime or another."""
    return {key for each in results for key in each.params if key not in _FOR_ALL and is_setting(each, key)}


def own_spellings(results: Sequence[Result]) -> set[str]:
    """The params with which only some formats ask for the work that all did, such as a dimension's name."""
    entrants = grouped(results, entrant).values()
    keys = [{key for each in own for key in work_params(each)} for own in entrants]
    alike = grouped(results, lambda each: (entrant(each), load(each))).values()
    return {
        key
        for key in set.union(*keys) - set.intersection(*keys) - _FOR_ALL
        if all(len({repr(each.params.get(key)) for each in own}) == 1 for own in alike)
    }
