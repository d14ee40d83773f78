"""Text on its way to a terminal."""

import re
import sys

# Control characters, and those that reverse the direction of text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """The text with whatever a terminal would obey spelt out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def say(message: str) -> None:
    """Tell the user something that is not data."""
    print(inert(message), file=sys.stderr, flush=True)
