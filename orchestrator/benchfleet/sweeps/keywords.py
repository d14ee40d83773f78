"""Reads a sweep from a Python call: its target, and keyword arguments that are a sweep file's keys."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from types import FunctionType

from benchfleet.notation.written import Entries, Items, Word, Written, as_list, as_word, refuse
from benchfleet.sweeps.request import Options, Target, is_option, is_sweep_file, sweep_keys
from benchfleet_contract.errors import InputError

_DEEPEST = 20


def read_call(given: object, keywords: Mapping[str, object]) -> tuple[list[Target], Options]:
    """What `build_request` takes. As options do, keywords override the keys of a sweep file or a dict."""
    keys = sweep_keys(_written(keywords, "the keyword arguments"))
    items = [] if given is None else as_list(_written(given, "the sweep"))
    targets: list[Target] = [
        each if isinstance(each, Entries) else as_word(each, "a target").text for each in items
    ]
    of_files = [key for key, value in keys.items() if not is_option(key, value)]
    if "model" in keys and targets:
        refuse(keys["model"], "give the model either first or by its key")
    if targets and not of_files:
        return targets, keys
    if any(map(is_sweep_file, targets)):
        if not all(isinstance(each, Entries) for each in targets):
            refuse(keys[of_files[0]], f"{of_files[0]} can't be added to a sweep file; write it in the file")
        added = {key: keys.pop(key) for key in of_files}
        return [_entries(sweep_keys(each) | added) for each in items], keys
    if not (targets or keys):
        raise InputError("Give a model, a function, a sweep file, or a sweep file's keys.")
    return [_entries(({"model": Items(items, "the sweep")} if items else {}) | keys)], {}


def as_benchmarks(given: object) -> object:
    """A list with a dict in it is a sweep's `benchmarks`."""
    has_dict = isinstance(given, Sequence) and any(isinstance(each, Mapping) for each in given)
    return {"benchmarks": given} if has_dict else given


def _entries(keys: Mapping[str, Written]) -> Entries:
    return Entries([(Word(key, key), value) for key, value in keys.items()], "the sweep")


def _written(value: object, where: str, depth: int = 0) -> Written:
    if depth > _DEEPEST:
        raise InputError(f"{where}: it is nested too deeply, or holds itself")
    if callable(as_plain := getattr(value, "tolist", None)):  # NumPy's, pandas' and PyTorch's
        value = as_plain()
    if isinstance(value, Mapping):
        places = {key: where if depth > 1 else str(key) for key in value}
        pairs = [(Word(str(k), places[k]), _written(each, places[k], depth + 1)) for k, each in value.items()]
        return Entries(pairs, where)
    if isinstance(value, str | bytes | os.PathLike):
        return Word(os.fsdecode(value), where, "quoted")
    if isinstance(value, Iterable):
        ordered = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return Items([_written(each, where, depth + 1) for each in ordered], where)
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if value is None or isinstance(value, int | float):
        return Word("" if value is None else str(value), where)
    if isinstance(value, FunctionType) or hasattr(value, "__wrapped__"):
        return Word(_address(inspect.unwrap(value), where), where, "quoted")  # type: ignore[arg-type]
    raise InputError(
        f"{where}: expected text, a number, a path, a list or a dict, not a {type(value).__name__}"
    )


def _address(function: Callable[..., object], where: str) -> str:
    """It runs in another process, which finds it by its file and name."""
    file, name = getattr(function, "__globals__", {}).get("__file__"), getattr(function, "__qualname__", "")
    if not file or "<" in name or not Path(file).is_file():
        raise InputError(
            f"{where}: {name or function} must be defined at the top level of a .py file, to run on a device"
        )
    return f"{Path(file).absolute()}:{name}"
