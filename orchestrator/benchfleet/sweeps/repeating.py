"""The command line that runs a case again, into the same series."""

import glob
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from benchfleet.notation import values
from benchfleet.notation.written import Word
from benchfleet.sweeps.settings import Setting, settings
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.redaction import redact
from benchfleet_contract.runtimes import runtime_of_file


def repeat_command(
    case: Case, device: str | None, branch: str | None = None, project: str | None = None
) -> str | None:
    """None for a paired comparison, a pipeline, or a name that NAME=VALUE can't spell.

    The branch and project are part of a series. Other labels are left out, since they tell of the first run.
    """
    names = [*case.params, *case.dims, *case.shapes, *case.input_values, *case.options]
    if case.against or case.stages or any("=" in name or name != name.strip() for name in names):
        return None
    model = _text(case.model) + (f":{case.function}" if case.function else "")
    words = ["--op", case.model.entry.removesuffix(".onnx")] if case.operation else [model]
    unsaid = {name: field.default for name, field in Case.model_fields.items()}
    unsaid["runtime"] = runtime_of_file(case.model.entry)
    for setting in (each for each in settings().values() if each.key != "model" and not each.stands_for):
        if setting.target in unsaid and (value := getattr(case, setting.target)) != unsaid[setting.target]:
            words += _words(setting, value)
    if branch is not None:
        words += ["--label", f"branch={branch}"]
    if project is not None:
        words += ["--project", project]
    if device:
        words += ["--device", glob.escape(device).replace("=", "?")]
    return shlex.join(["benchfleet", "run", *map(redact, words)])


def _words(setting: Setting, value: object) -> Iterator[str]:
    if setting.form == "flag":
        yield setting.option
        return
    if isinstance(value, Mapping) and setting.key == "metrics":
        texts = [_text(f"{name}:{each.better}:{each.unit}".rstrip(":")) for name, each in value.items()]
    elif isinstance(value, Mapping):
        spell = _SPELLINGS.get(setting.key, _text)
        texts = [f"{key}={spell(each)}" if key else spell(each) for key, each in value.items()]
    elif isinstance(value, tuple):
        texts = [each.source if isinstance(each, Artifact) else each for each in value]
    else:
        texts = [str(value) if setting.form == "name" else _text(value)]
    for text in texts:
        yield from (setting.option, text)


def _param(value: object) -> str:
    """Text is in double quotes where, bare, it would be read as something else."""
    if not isinstance(value, str):
        return _text(value)
    is_plain = isinstance(values.scalar(Word(value, "")), str) and not {*value} & {",", '"'}
    return value if is_plain else _quoted(value)


def _input(value: object) -> str:
    parts = value if isinstance(value, tuple) else (value,)
    return ",".join(_quoted(part) if isinstance(part, str) else _text(part) for part in parts)


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


_SPELLINGS: dict[str, Callable[[object], str]] = {"params": _param, "input_values": _input, "env": str}


def _text(value: object) -> str:
    if isinstance(value, Artifact):
        is_like_a_list = all(PurePosixPath(part.strip()).suffix for part in value.source.split(","))
        return _text(value.source) if is_like_a_list else value.source
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    # A bare comma would make an axis.
    return str(value).lower() if isinstance(value, bool) else str(value).replace(",", "\\,")
