"""What is wrong with the lab's own services, as this coordinator has seen it or another has told."""

import time
from typing import Literal

Service = Literal["database", "files", "broker"]

# Whoever sees a fault tells it every second, so that of a coordinator that has died lapses.
_TOLD_LASTS_S = 4


class Faults:
    def __init__(self) -> None:
        self._seen: dict[Service, tuple[str, float]] = {}
        self._told: dict[str, tuple[str, float]] = {}

    @property
    def seen(self) -> dict[Service, str]:
        return {service: cause for service, (cause, _) in self._seen.copy().items()}

    def see(self, service: Service, cause: str | None, *, after_s: float = 0) -> None:
        """None ends the fault, unless it was seen within the last `after_s`."""
        if cause:
            self._seen[service] = cause, time.monotonic()
        elif (last := self._seen.get(service)) and time.monotonic() - last[1] >= after_s:
            self._seen.pop(service, None)

    def hear(self, service: str, cause: str) -> None:
        self._told[service] = cause, time.monotonic() + _TOLD_LASTS_S

    def of(self, service: Service) -> str | None:
        told, until = self._told.get(service, (None, 0.0))
        return self.seen.get(service) or (told if time.monotonic() < until else None)
