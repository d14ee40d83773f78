"""Builds a sweep's request from a model or a sweep file, and options. Nothing is downloaded."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from pathlib import Path

from benchfleet.analysis.commits import web_address
from benchfleet.notation.written import Entries, Items, Word, Written, as_list, as_word, refuse, suggestion
from benchfleet.sources.addresses import locate
from benchfleet.sources.label_files import with_labels
from benchfleet.sweeps.axes import Axes, Choice, as_shared, override
from benchfleet.sweeps.commands import program_address
from benchfleet.sweeps.document import given_twice, read_document
from benchfleet.sweeps.grid import expand
from benchfleet.sweeps.reading import read_axes, read_command
from benchfleet.sweeps.settings import settings
from benchfleet.sweeps.size import check_case_count
from benchfleet.sweeps.stages import OWN_KEYS, STAGES, read_stages
from benchfleet.sweeps.uploaded import Folder, UploadedFiles
from benchfleet_contract.alerts import REPOSITORY
from benchfleet_contract.artifacts import OPERATOR
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.errors import InputError
from benchfleet_contract.functions import DEVICE_PARAM, PYTHON
from benchfleet_contract.runtimes import RUNTIMES, runtime_of_file
from benchfleet_contract.sweeps import SweepRequest

Options = Mapping[str, Sequence[str] | Written]
"""By the settings' keys: what was typed, or a Python call's keywords."""
Target = str | Entries
"""A model, a sweep file, or what such a file holds."""

CASES = "cases"
_LABELS_FROM = "labels_from"
_SWEEP_SUFFIXES = (".yaml", ".yml", ".json")
_NAME = ("name", None)
_SUBJECTS = ("model", "op", COMMAND, STAGES)
_KEY_BY_SPELLING = {
    option[2:].replace("-", "_"): setting.key
    for setting in settings().values()
    for option in (setting.option, *setting.aliases)
    if option.startswith("--")
} | {"shapes": "shape", "callable": "model"}


def build_request(
    targets: str | Sequence[Target],
    options: Options,
    live_folders: Sequence[str] = (),
    *,
    folder: Path = Path(),
) -> SweepRequest:
    """`targets` are models or one sweep file. `options` holds what was typed, by the settings' keys."""
    given = [targets] if isinstance(targets, str) else targets
    files = [target for target in given if is_sweep_file(target)]
    models = [target for target in given if isinstance(target, str)]
    here = Folder(folder, live_folders)
    if not files and bool(models) == ("op" in options):
        raise InputError("Give one of these: a MODEL, a sweep file, or --op.")
    if not files:
        runtimes = as_list(_written("runtime", options.get("runtime", ())))
        if [as_word(each, "runtime").text.lower() for each in runtimes] == [COMMAND]:
            models = [program_address(target, here.path) for target in models]
        cases = expand([_option_axes({"model": models, **options} if models else options, here)])
        return SweepRequest(name=cases[0].case.name, cases=cases)
    if len(given) > 1 or any("://" in each for each in models):
        raise InputError("Give either models, or one sweep file on this machine.")
    if isinstance(files[0], Entries):
        return _document_request(files[0], None, _option_axes(options, here), here)
    path = folder / os.path.expanduser(files[0])  # noqa: PTH111  (pathlib raises for an unknown user)
    return _file_request(path, _option_axes(options, here), live_folders)


def build_uploaded_request(
    target: str, options: Options, uploads: Path, names: Sequence[str]
) -> SweepRequest:
    """`target` is an address, or a model or sweep file in `uploads`. Nothing outside that is looked at."""
    folder = Folder(uploads, (), UploadedFiles(names))
    if "://" in target or not is_sweep_file(target):
        cases = expand([_option_axes({"model": [target], **options}, folder)])
        return SweepRequest(name=cases[0].case.name, cases=cases)
    return _file_request(uploads / folder.checked(target), _option_axes(options, folder), (), folder.uploads)


def is_sweep_file(name: Target) -> bool:
    return isinstance(name, Entries) or (name.lower().endswith(_SWEEP_SUFFIXES) and not runtime_of_file(name))


def _option_axes(options: Options, folder: Folder) -> Axes:
    axes: Axes = {}
    for key, given in options.items():
        axes = _beside(axes, read_axes(settings()[key], _written(key, given), folder))
    return axes


def _written(key: str, given: Sequence[str] | Written) -> Written:
    where = settings()[key].option
    return (
        Items([Word(text, where, "option") for text in given], where)
        if isinstance(given, Sequence)
        else given
    )


def sweep_keys(document: Written) -> dict[str, Written]:
    """Those at the top of a sweep file, each in its own spelling."""
    return _keys(document, "benchmarks", CASES, _LABELS_FROM, REPOSITORY)


def is_option(key: str, written: Written) -> bool:
    """Whether a command line could say it."""
    return key in settings() and not (key == "params" and _listed_params(written))


def _file_request(
    path: Path, options: Axes, live_folders: Sequence[str], uploads: UploadedFiles | None = None
) -> SweepRequest:
    return _document_request(read_document(path), path, options, Folder(path.parent, live_folders, uploads))


def _document_request(document: Written, path: Path | None, options: Axes, folder: Folder) -> SweepRequest:
    top = sweep_keys(document)
    labels_from, repository = (top.pop(key, None) for key in (_LABELS_FROM, REPOSITORY))
    listed = top.pop("benchmarks", None)
    top_lists = _take_lists(top)
    defaults = _file_axes(top, folder)
    name = (defaults | options).get(_NAME)
    if listed is None:
        benchmarks = _with_cases(defaults, top_lists, options, document, folder)
    else:
        # Above a list of benchmarks, the name is the sweep's own.
        defaults.pop(_NAME, None)
        options.pop(_NAME, None)
        benchmarks = _listed(listed, as_shared(defaults), top_lists, as_shared(options), folder)
    cases = expand(benchmarks)
    request = SweepRequest(
        name=(name and name[0].value) or (path.stem[:200] if path else cases[0].case.name),
        cases=cases,
        # It comes with a build, so it need not exist until that is read.
        labels_from=_top_value(
            labels_from, _LABELS_FROM, lambda text: locate(folder.checked(text), folder.path, ["/"]).source
        ),
    )
    address = _top_value(repository, REPOSITORY, partial(web_address, REPOSITORY))
    return with_labels(request, {REPOSITORY: address}, str(path or document.where)) if address else request


def _top_value(written: Written | None, key: str, read: Callable[[str], str | None]) -> str | None:
    if written is None or (word := as_word(written, key)).is_null:
        return None
    try:
        return read(word.text)
    except InputError as error:
        refuse(word, str(error))


def _listed(
    listed: Written, defaults: Axes, top_lists: dict[str, list[Entries]], options: Axes, folder: Folder
) -> Iterator[Axes]:
    if not as_list(listed):
        refuse(listed, "benchmarks is empty")
    benchmarks = []
    for item in as_list(listed):
        keys: dict[str, Written] = {"model": item} if isinstance(item, Word) else _keys(item, CASES)
        benchmarks.append((item, top_lists | _take_lists(keys), keys))
    check_case_count(sum(prod(map(len, lists.values())) for _, lists, _ in benchmarks), so_far=True)
    for item, lists, keys in benchmarks:
        yield from _with_cases(override(defaults, _file_axes(keys, folder)), lists, options, item, folder)


def _take_lists(keys: dict[str, Written]) -> dict[str, list[Entries]]:
    """Removes the lists of explicit cases from the keys."""
    lists = {}
    if cases := _listed_params(keys.get("params")):
        lists["params"] = [Entries([(Word("params", case.where), case)], case.where) for case in cases]
        del keys["params"]
    if CASES in keys:
        lists[CASES] = _mappings(keys.pop(CASES), CASES)
    return lists


def _with_cases(
    axes: Axes, lists: dict[str, list[Entries]], options: Axes, benchmark: Written, folder: Folder
) -> Iterator[Axes]:
    """A benchmark for each combination of its explicit cases."""
    check_case_count(prod(map(len, lists.values())))
    around = axes | options
    layers = [
        [_case_axes(case, around, folder) for case in lists[key]] for key in ("params", CASES) if key in lists
    ]
    return (_with_model(reduce(override, (*cases, options), axes), benchmark) for cases in product(*layers))


def _case_axes(case: Entries, around: Axes, folder: Folder) -> Axes:
    """For an operator, a function or a command, a key that is none of its settings is a param."""
    subject = {key: value for word, value in case.entries if (key := _key(word)) in _SUBJECTS}
    if (model := _subject(around)) and model.function:
        subject.pop("op", None)  # a likely name for an argument
    model = _subject(_file_axes(subject, folder)) or model
    own = {*settings(), COMMAND}
    if model and model.function:
        foreign = {*RUNTIMES.load(PYTHON).foreign_settings, "op", "options"}
        own = {key for key, each in settings().items() if each.target not in foreign}
    elif not model or (model.command is None and not model.value.source.startswith(OPERATOR)):
        return _file_axes(_keys(case), folder)

    def is_param(word: Word) -> bool:
        is_device = bool(model and model.function) and word.text == DEVICE_PARAM
        return is_device or (_key(word) not in own and not word.text.startswith("x-"))

    chosen = Entries([(key, value) for key, value in case.entries if not is_param(key)], case.where)
    params = Entries([(key, value) for key, value in case.entries if is_param(key)], case.where)
    return _file_axes(_keys(chosen), folder) | read_axes(settings()["params"], params, folder)


def _subject(axes: Axes) -> Choice | None:
    return next((choice for choice in axes.get(("model", None), []) if choice.value), None)


def _key(word: Word) -> str:
    spelling = re.sub(r"[-\s]+|(?<=[a-z])(?=[A-Z])", "_", word.text.strip("- ")).lower()
    return _KEY_BY_SPELLING.get(spelling, spelling)


def _keys(written: Written, *also: str) -> dict[str, Written]:
    if not isinstance(written, Entries):
        refuse(written, "expected keys such as 'benchmarks:' or 'model:'")
    known = [*settings(), COMMAND, STAGES, *also]
    found: dict[str, tuple[Word, Written]] = {}
    for word, value in written.entries:
        if word.text.startswith("x-"):  # a place to define anchors
            continue
        key = _key(word)
        if key not in known:
            refuse(word, f"unknown key {word.text[:100]!r}. {suggestion(key[:100], known)}")
        if key in found:
            refuse(word, given_twice(word, found[key][0]))
        found[key] = (word, value)
    return {key: value for key, (_, value) in found.items()}


def _file_axes(keys: dict[str, Written], folder: Folder) -> Axes:
    axes: Axes = {}
    if COMMAND in keys and "model" in keys:
        refuse(keys[COMMAND], "give either command or model; a command's models go under files")
    if "op" in keys and (others := [key for key in _SUBJECTS if key in keys and key != "op"]):
        refuse(keys["op"], f"give either op or {others[0]}")
    if STAGES in keys:
        if others := [key for key in _SUBJECTS if key in keys and key != STAGES]:
            refuse(keys[STAGES], f"give either stages or {others[0]}; each stage names its own model")
        axes = read_stages(
            keys[STAGES], lambda each: _keys(each, *OWN_KEYS), lambda own: _file_axes(own, folder)
        )
    for key, written in keys.items():
        if key == STAGES:
            continue
        own = read_command(written, folder) if key == COMMAND else read_axes(settings()[key], written, folder)
        axes = _beside(axes, own)
    return axes


def _beside(axes: Axes, more: Axes) -> Axes:
    for key, name in axes.keys() & more.keys():
        if key == "options":
            refuse(more[key, name][0].written, f"{name} is given twice: by itself, and among the options")
    return axes | more


def _with_model(axes: Axes, benchmark: Written) -> Axes:
    models = axes.get(("model", None))
    if not models or not all(choice.value for choice in models):
        refuse(benchmark, "a benchmark needs a model, stages, an op, a callable or a command")
    return axes


def _listed_params(written: Written | None) -> list[Entries] | None:
    """None unless it is a list of cases."""
    if not isinstance(written, Items) or not any(isinstance(item, Entries) for item in written.items):
        return None
    cases = _mappings(written, "params")
    names = {key.text for case in cases for key, _ in case.entries}
    # A dash before each parameter is one mapping written as a list, not a case for each.
    is_one_mapping = len(names) == len(cases) and all(len(case.entries) == 1 for case in cases)
    return None if is_one_mapping else cases


def _mappings(written: Written, what: str) -> list[Entries]:
    cases = []
    for item in as_list(written):
        if not isinstance(item, Entries):
            refuse(item, f"each entry of {what} is a mapping, such as {{size: 56, stride: 2}}")
        cases.append(item)
    if not cases:
        refuse(written, f"{what} is an empty list, which leaves nothing to run")
    return cases
