"""Reads a file by lines, so that one without line breaks can't fill the memory."""

from collections.abc import Iterator
from functools import partial
from typing import TextIO

from benchfleet_contract.errors import InputError

MAX_LINE_CHARS = 64 * 2**20


def bounded_lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARS:
            raise InputError(f"line {number} is over the limit of {MAX_LINE_CHARS // 2**20} MB")
        yield line
