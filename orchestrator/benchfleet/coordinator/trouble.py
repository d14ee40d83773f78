"""Logging a lasting fault once, and its end."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from benchfleet_contract.errors import BenchfleetError

log = logging.getLogger(__name__)


class Trouble:
    def __init__(self, work: str) -> None:
        self._work = work
        self._lasts = False

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Around one round of a thread that must outlive any failure."""
        try:
            yield
            self.clear()
        except BenchfleetError as error:
            self.note(error)
        except Exception:
            log.exception("%s failed and will be tried again", self._work)

    def note(self, error: Exception) -> None:
        if not self._lasts:
            log.warning("%s failed, and is tried again until it works. %s", self._work, error)
        self._lasts = True

    def clear(self) -> None:
        if self._lasts:
            log.info("%s works again", self._work)
        self._lasts = False
