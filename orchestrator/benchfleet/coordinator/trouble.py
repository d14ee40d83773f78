"""Logging a lasting fault once, and its end."""

import logging

log = logging.getLogger(__name__)


class Trouble:
    def __init__(self, work: str) -> None:
        self._work = work
        self._lasts = False

    def note(self, error: Exception) -> None:
        if not self._lasts:
            log.warning("%s failed, and is tried again until it works. %s", self._work, error)
        self._lasts = True

    def clear(self) -> None:
        if self._lasts:
            log.info("%s works again", self._work)
        self._lasts = False
