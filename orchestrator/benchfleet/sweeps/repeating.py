"""The command line that runs a case again."""

import shlex
from collections.abc import Iterator, Mapping

from benchfleet.sweeps.settings import OPTIONS, Setting
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case


def repeat_command(case: Case, device: str | None) -> str | None:
    """None for a paired comparison. Labels are left out, since they tell of the first run."""
    if case.against:
        return None
    model = case.model.source + (f":{case.function}" if case.function else "")
    words = ["--op", case.model.entry.removesuffix(".onnx")] if case.operation else [model]
    for setting in OPTIONS:
        field = Case.model_fields.get(setting.target)
        if field and (value := getattr(case, setting.target)) != field.default:
            words += _words(setting, value)
    return shlex.join(["benchfleet", "run", *words, *(["--device", device] if device else [])])


def _words(setting: Setting, value: object) -> Iterator[str]:
    if setting.form == "flag":
        yield setting.option
        return
    if isinstance(value, Mapping) and setting.key == "env":
        texts = [f"{key}={each}" for key, each in value.items()]
    elif isinstance(value, Mapping):
        texts = [f"{key}={_text(each)}" if key else _text(each) for key, each in value.items()]
    elif isinstance(value, tuple):
        texts = [each.source if isinstance(each, Artifact) else each for each in value]
    else:
        texts = [str(value) if setting.form == "name" else _text(value)]
    for text in texts:
        yield from (setting.option, text)


def _text(value: object) -> str:
    if isinstance(value, Artifact):
        return value.source
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    # A bare comma would make an axis.
    return str(value).lower() if isinstance(value, bool) else str(value).replace(",", "\\,")
