"""The settings in a GGUF file's header. The `gguf` package would take seconds to index the vocabulary."""

import mmap
import struct
from pathlib import Path
from typing import Any

Setting = float | str | list[float]

_MAGIC, _VERSIONS = b"GGUF", (2, 3)
_STRING, _ARRAY = 8, 9
_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_MOST_KEYS, _MOST_STRINGS = 2**16, 2**23
_MOST_KEPT = 4096
"""Items or bytes. A setting for each layer is within it, and a vocabulary or a chat template is not."""


def architecture_settings(path: Path) -> dict[str, Setting]:
    """Such as `context_length` for `llama.context_length`. Empty for a file that can't be understood."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            found = _Header(content).settings()
    except (struct.error, KeyError, ValueError, OverflowError):
        return {}
    prefix = f"{found.get('general.architecture')}."
    return {key.removeprefix(prefix): value for key, value in found.items() if key.startswith(prefix)}


class _Header:
    def __init__(self, content: mmap.mmap) -> None:
        self._content, self._at = content, 0
        self._strings_left = _MOST_STRINGS

    def settings(self) -> dict[str, Setting]:
        magic, version, _tensors, count = self._read("4sIQQ")
        if magic != _MAGIC or version not in _VERSIONS or count > _MOST_KEYS:
            return {}
        pairs = [(self._string(), self._value()) for _ in range(count)]
        return {key: value for key, value in pairs if key and value is not None}

    def _read(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._content, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values

    def _string(self) -> str | None:
        (size,) = self._read("Q")
        start, self._at = self._at, self._at + size
        return self._content[start : self._at].decode(errors="replace") if size <= _MOST_KEPT else None

    def _value(self) -> Setting | None:
        (kind,) = self._read("I")
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return float(self._read(_NUMBERS[kind])[0])
        kind, count = self._read("IQ")
        if kind == _STRING:
            self._skip_strings(count)
        elif count <= _MOST_KEPT:
            return list(map(float, self._read(f"{count}{_NUMBERS[kind]}")))
        else:
            self._at += count * struct.calcsize(_NUMBERS[kind])
        return None

    def _skip_strings(self, count: int) -> None:
        self._strings_left -= count
        if self._strings_left < 0:
            raise ValueError("no vocabulary is this long")
        size_at = struct.Struct("<Q").unpack_from
        for _ in range(count):
            self._at += 8 + size_at(self._content, self._at)[0]
