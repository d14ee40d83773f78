"""Text on its way to a terminal."""

import sys

from benchfleet.cells import inert as inert


def say(message: str) -> None:
    """Tell the user something that is not data."""
    print(inert(message), file=sys.stderr, flush=True)
