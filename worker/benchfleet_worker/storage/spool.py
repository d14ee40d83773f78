"""Outcomes that the coordinator has not acknowledged yet."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from benchfleet_contract.attempts import PROTOCOL_VERSION, Outcome
from benchfleet_contract.base import Message
from benchfleet_contract.uptime import boot_id, uptime_s

log = logging.getLogger(__name__)


class _Heading(Message):
    """What the entries of every protocol hold."""

    attempt: str
    protocol: int = 1


class Spooled(_Heading):
    outcome: Outcome
    spooled_at: float
    """By the wall clock, the only one that survives a reboot."""
    boot: str | None = None
    uptime_s: float = 0.0

    def aged(self) -> Outcome:
        if self.boot == boot_id():
            waited_s = max(0.0, uptime_s() - self.uptime_s)
        else:
            waited_s = max(0.0, time.time() - self.spooled_at)
        aged = [one.model_copy(update={"age_s": one.age_s + waited_s}) for one in self.outcome.measurements]
        output = self.outcome.output
        output = output and output.model_copy(update={"age_s": output.age_s + waited_s})
        return self.outcome.model_copy(update={"measurements": aged, "output": output})


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, attempt: str, outcome: Outcome) -> Spooled:
        """It then outlasts this process, if there is room. To outlast a power cut, it must be secured."""
        entry = Spooled(
            attempt=attempt,
            protocol=PROTOCOL_VERSION,
            outcome=outcome,
            spooled_at=time.time(),
            boot=boot_id(),
            uptime_s=uptime_s(),
        )
        with suppress(OSError):
            self._write(entry, durably=False)
        return entry

    def secure(self, entry: Spooled) -> None:
        """Apart from `add`, so that an outcome which is taken at once never waits for the disk."""
        self._write(entry, durably=True)
        for folder in (self._folder, self._folder.parent):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def remove(self, attempt: str) -> None:
        with suppress(OSError):  # One that stays is posted again after a restart, which changes nothing.
            self._path(attempt).unlink()

    def left_over(self) -> list[Spooled]:
        """They may be another live process's. Finishing is idempotent, so both may post them."""
        entries = []
        for path in self._folder.glob("*.json"):
            try:
                text = path.read_bytes()
                if (heading := _Heading.model_validate_json(text)).protocol == PROTOCOL_VERSION:
                    entries.append(Spooled.model_validate_json(text))
                    continue
                log.warning(
                    "%s holds the outcome of attempt %s in protocol %d, and this worker speaks %d. "
                    "It is set aside, and the job runs again.",
                    *(path, heading.attempt, heading.protocol, PROTOCOL_VERSION),
                )
                path.replace(path.with_suffix(".refused"))
            except FileNotFoundError:
                continue
            except ValidationError:
                log.warning("%s is damaged; setting it aside", path)
                path.replace(path.with_suffix(".damaged"))
        return entries

    def _write(self, entry: Spooled, *, durably: bool) -> None:
        partial = self._path(entry.attempt).with_suffix(f".{os.getpid()}.part")
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(entry.model_dump_json().encode())
                if durably:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(self._path(entry.attempt))
        finally:
            partial.unlink(missing_ok=True)

    def _path(self, attempt: str) -> Path:
        return self._folder / f"{quote(attempt, safe='')}.json"
