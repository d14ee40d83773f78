"""Reads what was written for each setting into axes of checked values."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from benchfleet.notation import values
from benchfleet.notation.written import Entries, Items, Word, Written, as_list, as_word, refuse, suggestion
from benchfleet.sources.addresses import locate, locate_build, locate_model
from benchfleet.sources.companions import locate_companions, locate_file_or_folder
from benchfleet.sweeps import commands, operators
from benchfleet.sweeps.axes import Axes, Choice
from benchfleet.sweeps.comma_lists import comma_parts, input_lists, list_items, shape_words
from benchfleet.sweeps.settings import Setting, settings
from benchfleet.sweeps.uploaded import Folder
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.budgets import Budget, listed_budgets
from benchfleet_contract.cases import SOLE_INPUT, Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_INPUT_VALUES, MAX_JOBS_PER_SWEEP
from benchfleet_contract.metrics import Metric, read_declaration
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_contract.sweeps import PlacedCase

_CALLABLE = re.compile(r"(.+\.py)\s*+::?\s*+([^/\\:]*)", re.IGNORECASE)
_LOCATORS = {"runtime_library": locate_build, "inputs": locate_file_or_folder}


def read_axes(setting: Setting, written: Written, folder: Folder) -> Axes:
    if isinstance(written, Word) and written.is_null:
        slot = ("options", setting.stands_for) if setting.stands_for else (setting.key, None)
        return {slot: [Choice(None, written)]}
    if setting.target == "options":
        entries = _entries(setting, written) if setting.form == "named" else {"": written}
        return dict(_option_axis(setting.stands_for + name, each, folder) for name, each in entries.items())
    if setting.key == "op":
        words = [
            part for item in as_list(written) for part in list_items(setting, as_word(item, "op"), folder)
        ]
        return {("model", None): [Choice(operators.named(word), word) for word in words]}
    if setting.key == "budgets":
        return _budgets(written)
    if setting.form == "selectors":
        selectors = tuple(_selector(item) for item in as_list(written))
        return {(setting.key, None): [Choice(_checked(setting, selectors, written), written)]}
    if setting.form == "arguments":
        lists = commands.argument_lists(written)
        return {(setting.key, None): [Choice(_checked(setting, each, written), written) for each in lists]}
    if setting.form == "files":
        found = [
            each for item in as_list(written) for each in _companions(as_word(item, setting.key), folder)
        ]
        return {(setting.key, None): [Choice(tuple(dict.fromkeys(found)), written)]}
    if setting.form == "name":
        word = as_word(as_list(written)[-1] if written.where == setting.option else written, setting.key)
        return {(setting.key, None): [Choice(_checked(setting, word.text, word), word)]}
    if setting.key == "metrics":
        return {(setting.key, name): [choice] for name, choice in _metrics(setting, written)}
    if setting.key == "input_values":
        entries = _entries(setting, written)
        return {(setting.key, name): _input_axis(setting, name, value) for name, value in entries.items()}
    if setting.form in ("named", "shapes", "labels"):
        entries = _entries(setting, written)
        return {(setting.key, name): _axis(setting, name, value, folder) for name, value in entries.items()}
    return {(setting.key, None): _axis(setting, None, written, folder)}


def _option_axis(name: str, written: Written, folder: Folder) -> tuple[tuple[str, str], list[Choice]]:
    """Of texts or counts, since only a case's runtime can tell what they mean."""
    declared = [option for spec in RUNTIMES.working().values() if (option := spec.option(name))]
    if name.endswith(".") or not name:
        refuse(written, f"the option {name!r} lacks a name")
    kinds = {option.values for option in declared}
    read = values.text if "TEXT" in kinds else values.whole_number if kinds == {"N"} else values.keyword
    setting = replace(settings()["options"], read=read)
    return ("options", name), _axis(setting, name, written, folder)


def read_command(written: Written, folder: Folder) -> Axes:
    """A program, alone or with its arguments."""
    is_path = (
        isinstance(written, Word)
        and folder.admits(written.text)
        and os.path.isfile(folder.path / written.text)  # noqa: PTH113
    )
    words = (as_word(written, "command").text,) if is_path else commands.arguments(written)
    if not words:
        refuse(written, "command names no program")
    program = Word(commands.program_address(words[0], folder.path), written.where, "quoted")
    artifact = _value(settings()["model"], None, program, folder, "command")
    return {("model", None): [Choice(artifact, program, command=words[1:])]}


def _metrics(setting: Setting, written: Written) -> Iterator[tuple[str, Choice]]:
    """From NAME[:lower|higher[:UNIT]], or from a mapping of names to a direction or to unit and better."""
    declared: list[tuple[Word, str, dict[str, str]]] = []
    for item in as_list(written):
        if not isinstance(item, Entries):
            for word in comma_parts(as_word(item, setting.key)):
                try:
                    declared.append((word, *read_declaration(word.text)))
                except InputError as error:
                    refuse(word, str(error))
            continue
        for word, value in item.entries:
            entries = value.entries if isinstance(value, Entries) else [(replace(word, text="better"), value)]
            given = {key.text: as_word(each, f"metrics.{word.text}") for key, each in entries}
            declared.append(
                (word, word.text, {k: each.text for k, each in given.items() if not each.is_null})
            )
    for word, name, fields in declared:
        if unknown := sorted(fields.keys() - Metric.model_fields):
            refuse(
                word,
                f"a metric has no key {unknown[0][:100]!r}. {suggestion(unknown[0], Metric.model_fields)}",
            )
        _checked(setting, {name: fields}, word)
        yield name, Choice(Metric.model_validate(fields), word)


def _budgets(written: Written) -> Axes:
    """By metric, so that a benchmark's own budget leaves the file's on other metrics in force."""
    words = []
    for item in as_list(written):
        if isinstance(item, Entries):
            words += [replace(k, text=f"{k.text} {as_word(limit, k.text).text}") for k, limit in item.entries]
        else:
            words.append(as_word(item, "budgets"))
    by_metric: dict[str, dict[str, None]] = {}
    for word in words:
        try:
            for budget in map(Budget.read, listed_budgets([word.text])):
                by_metric.setdefault(budget.metric, {})[str(budget)] = None
        except ValueError as error:
            refuse(word, f"budgets: {error}")
    axes: Axes = {("budgets", name): [Choice(tuple(own), written)] for name, own in by_metric.items()}
    return axes or {("budgets", None): [Choice(None, written)]}


def _companions(word: Word, folder: Folder) -> list[Artifact]:
    try:
        return locate_companions(folder.checked(word.text), folder.path, folder.live)
    except InputError as error:
        refuse(word, str(error))
    except OSError as error:
        refuse(word, f"can't read {word.text[:100]!r}: {error.strerror}")


def _selector(written: Written) -> str:
    if isinstance(written, Entries):
        return ",".join(f"{key.text}={as_word(glob, key.text).text}" for key, glob in written.entries)
    return as_word(written, "devices").text


def _entries(setting: Setting, written: Written) -> dict[str, Written]:
    """From a mapping, or from NAME=VALUE texts."""
    if isinstance(written, Entries):
        return {key.text: value for key, value in written.entries}
    found: dict[str, list[Written]] = {}
    for item in as_list(written):
        if isinstance(item, Entries):
            for key, value in item.entries:
                found.setdefault(key.text, []).extend(as_list(value))
        elif isinstance(item, Word) and "=" in item.text:
            is_sizes = setting.read in (values.whole_number, values.shape)
            for pair in re.split(r",(?=[^,=]+=)", item.text) if is_sizes else [item.text]:
                name, _, text = pair.partition("=")
                found.setdefault(name.strip(), []).append(replace(item, text=text))
        elif setting.form == "shapes":
            found.setdefault(SOLE_INPUT, []).append(item)
        else:
            refuse(
                item, f"{setting.key}: expected {setting.metavar}, not {as_word(item, setting.key).text!r}"
            )
    if setting.form == "labels":
        return {name: items[-1] for name, items in found.items()}
    return {name: Items(items, written.where) for name, items in found.items()}


def _axis(setting: Setting, name: str | None, written: Written, folder: Folder) -> list[Choice]:
    what = f"{setting.key}.{name}" if name else setting.key
    if setting.form == "labels":
        words = [as_word(written, what)]
    elif setting.form == "shapes":
        words = shape_words(written)
    else:
        words = [
            part for item in as_list(written) for part in list_items(setting, as_word(item, what), folder)
        ]
    if not words:
        refuse(written, f"{what} is an empty list, which leaves nothing to run")
    words = list(dict.fromkeys(words))
    if len(words) > MAX_JOBS_PER_SWEEP:
        refuse(written, f"{what} has {len(words):,} values; the limit is {MAX_JOBS_PER_SWEEP:,} jobs a sweep")
    parts = [split_callable(word) if setting.key == "model" else (word, None) for word in words]
    choices = [Choice(_value(setting, name, w, folder, what), w, function=called) for w, called in parts]
    return list({(repr(choice.value), choice.function): choice for choice in choices}.values())


def _input_axis(setting: Setting, name: str, written: Written) -> list[Choice]:
    choices = [Choice(None, written)] if isinstance(written, Word) and written.is_null else []
    for words in [] if choices else input_lists(written, f"{setting.key}.{name}"):
        given = tuple(map(values.scalar, words))
        if not 0 < len(given) <= MAX_INPUT_VALUES:
            refuse(written, f"{name} takes 1 to {MAX_INPUT_VALUES} values; give more with --inputs FILE.npz")
        if any(each in (math.inf, -math.inf) for each in given):
            refuse(written, f"{name} is given a number that is too large")
        value = given if given[1:] else given[0]
        _checked(setting, {name: value}, written)
        choices.append(Choice(value, written))
    return list({repr(choice.value): choice for choice in choices}.values())


def _value(setting: Setting, name: str | None, word: Word, folder: Folder, what: str) -> object:
    if word.is_null and setting.form != "labels":
        return None
    find = locate_model if what == "model" else _LOCATORS.get(setting.key, locate)
    try:
        value = (
            find(folder.checked(word.text), folder.path, folder.live)
            if setting.form == "file"
            else setting.read(word)
        )
    except InputError as error:
        if word.where == "MODEL":
            raise
        refuse(word, str(error))
    except OSError as error:
        refuse(word, f"can't read {word.text[:100]!r}: {error.strerror}")
    except ValueError as error:
        refuse(word, f"{what}: {error}, not {word.text[:100]!r}")
    _checked(setting, value if name is None else {name: value}, word)
    return value


def _checked(setting: Setting, value: object, written: Written) -> object:
    try:
        _field_type(setting.target).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        message = "must be printable text" if "pattern" in problem["type"] else problem["msg"]
        if problem["type"] == "value_error":
            refuse(written, f"{setting.key}: {message.removeprefix('Value error, ')}")
        message = re.sub(r"^(Input|String|Value) ", "", message)
        refuse(written, f"{setting.key} {message}, not {str(problem['input'])[:100]!r}")
    return value


@cache
def _field_type(name: str) -> TypeAdapter[Any]:
    field = (Case.model_fields | PlacedCase.model_fields)[name]
    annotated: Any = Annotated[(field.annotation, None, *field.metadata)]
    return TypeAdapter(annotated)


def split_callable(word: Word) -> tuple[Word, str | None]:
    """The file, and the function's name if there is one."""
    match = _CALLABLE.fullmatch(word.text.strip())
    if not match:
        return word, None
    if not all(part.isidentifier() for part in match[2].split(".")):
        refuse(word, f"expected a function's name after the colon, not {match[2][:100]!r}")
    return replace(word, text=match[1]), match[2]
