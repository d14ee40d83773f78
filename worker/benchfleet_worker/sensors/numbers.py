"""What counts as a number in a device's answer. Anything else is noise on the link, and reads as unknown."""

import re

COUNT = r"[0-9]{1,20}(?![0-9])"
"""The kernel's counters have 64 bits."""
_FASTEST_MHZ = 50_000


def is_count(text: str) -> bool:
    return re.fullmatch(COUNT, text) is not None


def is_clock(mhz: float) -> bool:
    return 0 < mhz < _FASTEST_MHZ
