"""benchfleet's own files: the export, a JSON object a line, and arrays of results."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from pydantic_core import from_json

from benchfleet.importers.lines import MAX_LINE_CHARS, bounded_lines
from benchfleet.importers.rows import Row
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import LabMetadata

VERSION = 2
_HEADER_KEY = "benchfleet_export"
_CUT_OFF = "the file is cut off here; importing a whole copy will add the rest"
_CHUNK_CHARS = 2**16
_BETWEEN_ITEMS = re.compile(r"[\s,]*")

Item = Row | Unread | LabMetadata


def is_export(start_of_file: str) -> bool:
    return re.match(rf'\s*\{{\s*"{_HEADER_KEY}"', start_of_file) is not None


def is_result_array(start_of_file: str) -> bool:
    keys = ("id", "source", "measured_at")
    return bool(re.match(r"\s*\[\s*\{", start_of_file)) and all(f'"{key}"' in start_of_file for key in keys)


def write_export(output: TextIO, parts: Iterable[list[str] | LabMetadata]) -> None:
    """A list holds results, each in JSON."""
    output.write(json.dumps({_HEADER_KEY: VERSION}) + "\n")
    lines = 0
    for part in parts:
        if isinstance(part, list):
            output.write('{"result":' + '}\n{"result":'.join(part) + "}\n" if part else "")
            lines += len(part)
        else:
            output.write(f'{{"lab":{part.model_dump_json(exclude_defaults=True, ensure_ascii=True)}}}\n')
            lines += 1
    output.write(json.dumps({"end": {"lines": lines}}) + "\n")


def read_export(text: TextIO) -> Iterator[Item]:
    number, lines, ended = 0, 0, False
    for number, line in enumerate(bounded_lines(text), 1):
        if not line.strip():
            continue
        lines += 1
        try:
            match from_json(line):
                case {"result": dict(result)}:
                    yield Row(number, result)
                case {"lab": lab}:
                    yield LabMetadata.model_validate(lab)
                case {"benchfleet_export": version}:
                    if version not in range(1, VERSION + 1):
                        raise InputError(
                            f"it is an export of version {version}; upgrade benchfleet to read it"
                        )
                    lines, ended = 0, False
                case {"end": {"lines": written}}:
                    ended = True
                    if written != lines - 1:
                        raise ValueError(f"the export was written with {written} lines, and has {lines - 1}")
                case _:
                    raise ValueError("this is no line of an export")
        except ValueError as error:
            yield Unread(line=number, text=line.strip(), reason=" ".join(str(error).split()[:30]))
    if not ended:
        yield Unread(line=number, text="", reason=_CUT_OFF)


def read_result_array(text: TextIO) -> Iterator[Item]:
    """One object at a time, however the array is laid out."""
    decoder = json.JSONDecoder(parse_int=str)  # It only finds where an item ends.
    buffer = text.read(_CHUNK_CHARS)
    position = buffer.index("[") + 1
    line = 1 + buffer.count("\n", 0, position)
    while True:
        start = gap.end() if (gap := _BETWEEN_ITEMS.match(buffer, position)) else position
        if buffer.startswith("]", start):
            if (buffer[start + 1 :] + text.read(_CHUNK_CHARS)).strip():
                yield Unread(line=line, text="", reason="more follows the end of the array")
            return
        first_line = line + buffer.count("\n", position, start)
        try:
            _, end = decoder.raw_decode(buffer, start)
        except json.JSONDecodeError as error:
            buffer, position = buffer[position:], 0
            more = text.read(max(_CHUNK_CHARS, len(buffer))) if len(buffer) < MAX_LINE_CHARS else ""
            if not more:
                yield Unread(line=first_line, text="", reason=f"the JSON is cut off or broken: {error.msg}")
                return
            buffer += more
            continue
        except RecursionError:
            yield Unread(line=first_line, text="", reason="the JSON is nested too deeply to read on")
            return
        yield _array_item(first_line, buffer[start:end])
        line, position = line + buffer.count("\n", position, end), end


def _array_item(line: int, text: str) -> Item:
    try:
        result = from_json(text)
    except ValueError as error:
        return Unread(line=line, text=text, reason=f"the JSON is broken: {error}")
    return (
        Row(line, result)
        if isinstance(result, dict)
        else Unread(line=line, text=text, reason="this is not a result")
    )
