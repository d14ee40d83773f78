"""Outcomes that the coordinator has not acknowledged yet."""

import logging
import time
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from benchfleet_contract.attempts import Outcome
from benchfleet_contract.base import Message

log = logging.getLogger(__name__)


class Spooled(Message):
    attempt: str
    outcome: Outcome
    spooled_at: float
    """By the wall clock, the only one that survives a reboot."""

    def aged(self) -> Outcome:
        waited_s = max(0.0, time.time() - self.spooled_at)
        aged = [one.model_copy(update={"age_s": one.age_s + waited_s}) for one in self.outcome.measurements]
        output = self.outcome.output
        output = output and output.model_copy(update={"age_s": output.age_s + waited_s})
        return self.outcome.model_copy(update={"measurements": aged, "output": output})


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, attempt: str, outcome: Outcome) -> Spooled:
        entry = Spooled(attempt=attempt, outcome=outcome, spooled_at=time.time())
        partial = self._path(attempt).with_suffix(".part")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(entry.model_dump_json().encode())
            partial.replace(self._path(attempt))
        except OSError as error:
            log.warning("The outcome of attempt %s is kept in memory only: %s", attempt, error)
        return entry

    def remove(self, attempt: str) -> None:
        if self._folder.is_dir():
            self._path(attempt).unlink(missing_ok=True)

    def left_over(self) -> list[Spooled]:
        """They may be another live process's. Finishing is idempotent, so both may post them."""
        entries = []
        for path in self._folder.glob("*.json"):
            try:
                entries.append(Spooled.model_validate_json(path.read_bytes()))
            except FileNotFoundError:
                continue
            except ValidationError:
                log.warning("%s is damaged; setting it aside", path)
                path.replace(path.with_suffix(".damaged"))
        return entries

    def _path(self, attempt: str) -> Path:
        return self._folder / f"{quote(attempt, safe='')}.json"
