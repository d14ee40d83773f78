"""The `command` runtime: a case's arguments, and what its program printed."""

import hashlib
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue

from benchfleet_contract.base import Message, Name, Scalar
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.results import Caveat

COMMAND = "command"
MAX_OUTPUT_BYTES = 4 * 2**20
"""For each of standard output and standard error."""
MAX_ARGUMENT_CHARS = 8000
MAX_READINGS = 10_000
PASSED_SETTINGS = ("threads", "batch_size", "iterations", "warmup", "min_time", "seed")
"""The settings that reach a program, and only through a placeholder."""

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_][\w.-]*\})\}|(?<!\$)\{([A-Za-z_][\w.-]*)\}")
_MAX_PARAM_CHARS = 500


def _is_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a variable's name has only letters, digits and underscores")
    if name == "CUDA_VISIBLE_DEVICES":
        raise ValueError("the worker sets CUDA_VISIBLE_DEVICES; choose a GPU with --device")
    return name


VariableName = Annotated[Name, AfterValidator(_is_variable)]


class ProgramOutput(Message):
    """What a program that exited 0 printed. The coordinator reads the results out of it."""

    stdout: str = Field(max_length=MAX_OUTPUT_BYTES)
    stderr: str = Field(max_length=MAX_OUTPUT_BYTES)
    program_sha256: Name | None
    device_kind: DeviceKind
    cooldown_s: float
    conditions: RunConditions | None = None
    caveats: list[Caveat] = []
    age_s: float = Field(0, ge=0)
    """As a measurement's."""
    environment: dict[str, JsonValue] = {}
    side: Literal["A", "B"] | None = None
    """As a measurement's."""


def placeholders(texts: Iterable[str]) -> set[str]:
    return {match[2] for text in texts for match in _PLACEHOLDER.finditer(text) if match[2]}


def filled(text: str, values: Mapping[str, Scalar]) -> str:
    """`{name}` becomes its value and `{{name}}` becomes `{name}`. All other braces stay."""
    return _PLACEHOLDER.sub(lambda match: match[1] or _spelt(values[match[2]]), text)


def check_arguments(texts: Sequence[str], values: Mapping[str, Scalar]) -> None:
    used = placeholders(texts)
    if unknown := sorted(used - values.keys()):
        name = unknown[0]
        raise ValueError(
            f"{{{name}}} has no value. Give the setting or a param of that name, "
            f"or write {{{{{name}}}}} to pass the braces on"
        )
    if unused := [name for name in PASSED_SETTINGS if name in values and name not in used]:
        raise ValueError(f"{unused[0]} would not reach the program; put {{{unused[0]}}} in an argument")
    if sum(len(filled(text, values)) + 1 for text in texts) > MAX_ARGUMENT_CHARS:
        raise ValueError(f"the arguments and variables are over {MAX_ARGUMENT_CHARS:,} characters")


def as_param(args: Sequence[str]) -> str:
    """With the placeholders left in, so that the points of an axis differ in that axis alone."""
    line = shlex.join(args)
    if len(line) <= _MAX_PARAM_CHARS:
        return line
    return f"{line[:_MAX_PARAM_CHARS]}... {hashlib.sha256(line.encode()).hexdigest()[:12]}"


def _spelt(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
