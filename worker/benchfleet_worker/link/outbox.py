"""Posting outcomes until they are acknowledged."""

import logging
import threading

from benchfleet_contract.attempts import Outcome
from benchfleet_contract.errors import AccessError, ConflictError, InputError, NotFoundError, UnavailableError
from benchfleet_worker.link.coordinator import Coordinator
from benchfleet_worker.storage.spool import Spool, Spooled

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, coordinator: Coordinator, spool: Spool) -> None:
        self._coordinator = coordinator
        self._spool = spool
        self._waiting = {entry.attempt: entry for entry in spool.left_over()}
        self._flushing = threading.Lock()

    @property
    def attempts(self) -> list[str]:
        return list(self._waiting)

    def send(self, attempt: str, outcome: Outcome) -> None:
        entry = self._spool.add(attempt, outcome)
        if not self._deliver(entry):
            log.warning("Keeping the outcome of attempt %s until the coordinator takes it", attempt)
            self._waiting[attempt] = entry

    def flush(self) -> None:
        with self._flushing:
            for attempt in self.attempts:
                if self._deliver(self._waiting[attempt]):
                    del self._waiting[attempt]

    def _deliver(self, entry: Spooled) -> bool:
        try:
            self._coordinator.finish(entry.attempt, entry.aged())
        except (UnavailableError, AccessError):
            return False
        except (ConflictError, NotFoundError) as error:
            log.warning("Dropping the outcome of attempt %s: %s", entry.attempt, error)
        except InputError as error:
            log.warning("The coordinator refused the outcome of attempt %s: %s", entry.attempt, error)
            if entry.outcome.measurements or entry.outcome.output:
                refusal = Outcome(status="job_fault", error=f"The result was refused: {error}"[:2000])
                return self._deliver(entry.model_copy(update={"outcome": refusal}))
        self._spool.remove(entry.attempt)
        return True
