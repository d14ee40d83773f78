"""The labels in a file beside a build: KEY=VALUE lines, JSON, YAML, or just a commit's hash."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import events

from benchfleet_contract.alerts import COMMIT, REPOSITORY
from benchfleet_contract.base import Labels
from benchfleet_contract.errors import InputError
from benchfleet_contract.sweeps import SweepRequest, packed
from benchfleet_contract.yaml_files import checked_events

_MAX_BYTES = 2**16
_ASSIGNMENT = re.compile(r"(?:export\s+)?([\w.-]+)\s*=\s*(.*)")
_QUOTED = re.compile(r"""(["'])(.*)\1(?:\s+#.*)?""")
_HASH = re.compile(r"[0-9a-f]{7,64}")


def labels_in(path: Path, shown: str) -> dict[str, str]:
    """Every value stays the text that was written, so a hash such as 1234e56 is no number."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InputError(f"{shown} is over the limit of {_MAX_BYTES // 1024} KB for a file of labels.")
    try:
        # PowerShell's > writes UTF-16.
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError(f"{shown} is not text, so it holds no labels.") from None
    labels = {
        key.lower() if key.lower() in (COMMIT, REPOSITORY) else key: value.strip()
        for key, value in _pairs(text, shown)
        if value.strip()
    }
    if not labels:
        raise InputError(f"{shown} holds no labels. It takes KEY=VALUE lines, or a JSON or YAML mapping.")
    return labels


def _pairs(text: str, shown: str) -> Iterator[tuple[str, str]]:
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if len(lines) == 1 and _HASH.fullmatch(lines[0]):
        yield COMMIT, lines[0]
    elif lines and _ASSIGNMENT.fullmatch(lines[0]):
        for line in lines:
            if not (found := _ASSIGNMENT.fullmatch(line)):
                raise InputError(f"{shown} has a line that is not KEY=VALUE.")
            quoted = _QUOTED.fullmatch(found[2])
            yield found[1], quoted[2] if quoted else re.split(r"\s#", found[2])[0]
    else:
        # JSON is YAML, but for its tabs.
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text, parse_int=str, parse_float=str))
        yield from _top_scalars(checked_events(Path(shown.rpartition("/")[2]), text.encode()))


def _top_scalars(stream: Iterator[events.Event]) -> Iterator[tuple[str, str]]:
    """Of a mapping. Lists, mappings and nulls in it are passed over."""
    depth, items = 0, list[str]()
    for event in stream:
        if depth == 0 and isinstance(event, events.SequenceStartEvent):
            return
        if depth == 1 and isinstance(event, events.NodeEvent):
            is_text = isinstance(event, events.ScalarEvent) and (
                event.style or event.value not in ("~", "null")
            )
            items.append(getattr(event, "value", "") if is_text else "")
        depth += isinstance(event, events.CollectionStartEvent) - isinstance(event, events.CollectionEndEvent)
    yield from zip(items[::2], items[1::2], strict=True)


def with_labels(request: SweepRequest, labels: Mapping[str, str], shown: str) -> SweepRequest:
    """A label that the sweep gives itself stays as it is."""
    checked = TypeAdapter(Labels)
    try:
        cases = packed(
            placed.model_copy(update={"labels": checked.validate_python({**labels, **placed.labels})})
            for placed in request.cases
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f", {str(key)[:50]!r}" for key in problem["loc"][:1])
        raise InputError(f"The labels in {shown} can't be used{where}: {problem['msg']}.") from None
    return request.model_copy(update={"cases": cases})
