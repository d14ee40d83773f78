"""What a result computed, as opposed to how and where. Only results of the same work can be ranked."""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache

from benchfleet.analysis.changes import INSTALLED_BY_HAND, conditions
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import METHOD, MODEL_FORMAT
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.results import Result
from benchfleet_contract.runtimes import RUNTIMES

_OF_FUNCTIONS = {"threads", "lock_clocks"}
_OF_MODELS = {*_OF_FUNCTIONS, "cores", "agent", "runtime_version", "runtime_library", "runtime_library_from"}
_OF_MODELS |= {"backend_libraries", MODEL_FORMAT}
_OF_TOOLS = {"gpu_device", "precision", "cuda_graph", "dla_core", "built_for", *INSTALLED_BY_HAND}
_CONTENT = ("model", "weights", "inputs", "shapes")


def is_setting(result: Result, param: str) -> bool:
    """Whether a param changes only how the work is done. One that we don't know may change the work."""
    return (param in METHOD and param in result.labels) or tunes(result.runtime, result.source, param)


@lru_cache(maxsize=1024)
def tunes(runtime: str | None, source: str, param: str) -> bool:
    """As `is_setting`, but for the ways of measuring, which only a result's labels tell."""
    if runtime == PYTHON:  # Its other params are the function's arguments, whatever they are called.
        return param in _OF_FUNCTIONS
    param = param.removeprefix("asked.")
    if param in _OF_MODELS or _is_tuning(param):
        return True
    is_thread_count = param.startswith("env.") and param.endswith("_NUM_THREADS")
    return source != "measured" and (param in _OF_TOOLS or is_thread_count)


def _is_tuning(param: str) -> bool:
    """To any runtime, since another tool's results use the same names."""
    declared = [option for spec in RUNTIMES.working().values() if (option := spec.option(param))]
    return bool(declared) and all(option.same_work for option in declared)


def method_of(labels: Mapping[str, str]) -> dict[str, Scalar]:
    """The ways of measuring that a sweep varied, such as `warmup`."""
    return {key: _number(labels[key]) for key in METHOD if key in labels}


def with_method(result: Result) -> Result:
    """For showing beside the rest of its sweep: with its `method_of` among its params."""
    method = method_of(result.labels)
    return result.model_copy(update={"params": result.params | method | result.params}) if method else result


def _number(text: str) -> Scalar:
    return (
        int(text)
        if re.fullmatch(r"\d{1,15}", text)
        else float(text)
        if re.fullmatch(r"\d{1,15}\.\d+", text)
        else text
    )


def settings(result: Result) -> dict[str, Scalar]:
    return {param: value for param, value in result.params.items() if is_setting(result, param)}


def work_params(result: Result) -> dict[str, Scalar]:
    return {param: value for param, value in result.params.items() if not is_setting(result, param)}


def content(result: Result) -> dict[str, str]:
    """What was recorded of the files and shapes that ran."""
    if result.runtime == COMMAND:  # Its hash is the program's, which each device may have its own build of.
        return {}
    return {what: value for what, value in conditions(result).items() if what in _CONTENT}


def is_model(result: Result) -> bool:
    return result.source == "measured" and result.runtime != PYTHON and bool(result.model_sha256)


def work_key(result: Result) -> Hashable:
    """A model is known by its content under any name. A function's file, or a tool, may hold many."""
    # As text, since True == 1 == 1.0.
    params = repr(sorted(work_params(result).items()))
    return None if is_model(result) else result.name, result.source, params, *content(result).items()
