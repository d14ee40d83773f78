"""File sizes, as progress and errors give them."""

import time
from collections.abc import Callable

MEGABYTE = 2**20
_LARGE_BYTES, _NEWS_S = 256 * MEGABYTE, 10.0


def describe_size(size: int) -> str:
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{size / 1024:.1f} kB"


class Progress:
    """Announces each tenth of a large file's way, and at least every few seconds that of any file."""

    def __init__(self, what: str, size: int, announce: Callable[[str], None]) -> None:
        self._what, self._size, self._announce = what, size, announce
        self._tenths, self._told_at = 0, time.monotonic()

    def __call__(self, done: int) -> None:
        if done >= self._size:
            return
        tenths = 10 * done // self._size if self._size >= _LARGE_BYTES else 0
        if tenths > self._tenths or time.monotonic() - self._told_at >= _NEWS_S:
            self._tenths, self._told_at = tenths, time.monotonic()
            self._announce(f"{self._what}, {100 * done // self._size}% of {describe_size(self._size)}")
