"""The submit form's fields: what they mean as a sweep's options, and errors in their words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from pydantic import ValidationError

from benchfleet.sweeps.settings import reworded, settings
from benchfleet.web.errors import page_words
from benchfleet_contract.errors import InputError

LABELS = {
    "file": "Model or sweep file",
    "files": "Files that it needs",
    "folder": "Or their folder",
    "address": "Or a model's address",
    "name": "Name",
    "project": "Project",
    "devices": "Devices",
    "runtime": "Runtime",
    "backend": "Backend",
    "threads": "Threads",
    "batch_size": "Batch size",
    "iterations": "Iterations",
    "shape": "Input shapes",
    "dims": "Dimensions",
    "reference": "Reference",
    "inputs": "Inputs",
    "options": "The runtime's options",
    "budgets": "Budgets",
    "labels": "Labels",
    "prompt_tokens": "Prompt tokens",
    "new_tokens": "New tokens",
    "context_depth": "Context depth",
}
"""A field that is a setting has its key as its name."""

_NOT_SETTINGS = ("file", "files", "folder", "address", "project")
_OF_PLACEMENT = re.compile("device|selector|can run")


class FieldError(InputError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def options_of(typed: Mapping[str, str], ticked_devices: Sequence[str]) -> dict[str, list[str]]:
    """Each line is what one use of the command line's option would be."""
    options = {
        key: [line.strip() for line in typed[key].splitlines() if line.strip()]
        for key in LABELS
        if key in typed and key in settings() and key not in _NOT_SETTINGS
    }
    if devices := [*ticked_devices, *_selectors(typed.get("devices", ""))]:
        options["devices"] = devices
    return options


def _selectors(text: str) -> Iterator[str]:
    """Commas part names, and values of one key. Between different keys they mean "and", as everywhere."""
    for each in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        pairs = re.split(r"\s*,\s*(?=[^,=]+=)", each)
        keys = {pair.partition("=")[0].strip() for pair in pairs}
        if "=" not in each:
            yield from filter(None, re.split(r"[,\s]+", each))
        else:
            yield from pairs if len(keys) == 1 and not keys.pop().endswith("!") else [each]


@contextmanager
def blaming(field: str, typed: Mapping[str, str]) -> Iterator[None]:
    """Bad input is put down to the field that its error names, and otherwise to this one."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        raise FieldError(
            field, "It must be printable text." if "pattern" in problem["type"] else problem["msg"]
        ) from None
    except InputError as error:
        where, _, rest = (message := str(error)).partition(": ")
        keys = {setting.option: key for key, setting in settings().items()}
        if where in keys:
            field = keys[where] if keys[where] in LABELS else field
            message = re.sub(rf"^{keys[where]}(: | (?=should |must ))", "", rest)
            message = re.sub(rf"^{keys[where]} (?=is )", "This ", message)
            if field != "options":  # The choices are those of that field.
                message = re.sub(r"^(This is not a setting of [\w ]+\.).*", r"\1", message)
        else:
            quoted = (
                key
                for key in ("reference", "inputs")
                if "://" in typed.get(key, "") and typed[key] in message
            )
            field = next(quoted, field or ("devices" if _OF_PLACEMENT.search(message) else ""))
        message = reworded(page_words(message), _called)
        raise FieldError(
            field, re.sub(r"^(expected|should|must|unknown) ", lambda w: w[0].capitalize(), message)
        ) from None


def _called(key: str) -> str:
    if key in LABELS and key not in _NOT_SETTINGS:
        return f"“{LABELS[key]}”"
    return f"a sweep file's “{key}”"
