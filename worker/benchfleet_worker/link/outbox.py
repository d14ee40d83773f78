"""Posting outcomes until they are acknowledged."""

import logging
import threading
from collections.abc import Callable

from benchfleet_contract.attempts import Outcome
from benchfleet_contract.errors import AccessError, ConflictError, InputError, NotFoundError, UnavailableError
from benchfleet_worker.link.coordinator import CoordinatorClient
from benchfleet_worker.storage.spool import Spool, Spooled

log = logging.getLogger(__name__)


class Outbox:
    def __init__(
        self, coordinator: CoordinatorClient, spool: Spool, is_understood: Callable[[], bool]
    ) -> None:
        """`is_understood` asks whether the coordinator still speaks this worker's protocol."""
        self._is_understood = is_understood
        self._coordinator = coordinator
        self._spool = spool
        self._waiting = {entry.attempt: entry for entry in spool.left_over()}
        self._on_disk: dict[str, bool] = {}
        self._flushing = threading.Lock()

    @property
    def attempts(self) -> list[str]:
        return list(self._waiting)

    def send(self, attempt: str, outcome: Outcome) -> None:
        entry = self._spool.add(attempt, outcome)
        if not self._deliver(entry):
            log.warning("Keeping the outcome of attempt %s until the coordinator takes it", attempt)
            self._secure(entry)
            self._waiting[attempt] = entry

    def flush(self) -> None:
        with self._flushing:
            for attempt in self.attempts:
                if self._deliver(self._waiting[attempt]):
                    del self._waiting[attempt]
                    self._on_disk.pop(attempt, None)
                elif not self._on_disk.get(attempt):
                    self._secure(self._waiting[attempt])

    def _secure(self, entry: Spooled) -> None:
        try:
            self._spool.secure(entry)
        except OSError as error:
            if entry.attempt not in self._on_disk:
                log.warning("The outcome of attempt %s is only in memory for now: %s", entry.attempt, error)
            self._on_disk[entry.attempt] = False
        else:
            self._on_disk[entry.attempt] = True

    def _deliver(self, entry: Spooled) -> bool:
        try:
            self._coordinator.finish(entry.attempt, entry.aged)
        except (UnavailableError, AccessError):
            return False
        except (ConflictError, InputError) as error:
            if not self._is_understood():
                return False  # The refusal may say nothing about this outcome.
            log.warning("The coordinator refused the outcome of attempt %s: %s", entry.attempt, error)
            is_wanted = not isinstance(error, ConflictError | NotFoundError)
            if is_wanted and entry.outcome.status == "succeeded":
                refusal = Outcome(status="job_fault", error=f"The result was refused: {error}"[:2000])
                return self._deliver(entry.model_copy(update={"outcome": refusal}))
        self._spool.remove(entry.attempt)
        return True
