"""What is wrong with the lab's own services, as this coordinator has seen it or another has told."""

import time
from typing import Literal

Service = Literal["database", "broker"]

# Whoever sees a fault repeats it every second, so that of a coordinator that has died lapses.
_TOLD_LASTS_S = 4


class Faults:
    def __init__(self) -> None:
        self.seen: dict[Service, str | None] = {"database": None, "broker": None}
        self._told: dict[str, tuple[str, float]] = {}

    def hear(self, service: str, fault: str) -> None:
        self._told[service] = fault, time.monotonic() + _TOLD_LASTS_S

    def of(self, service: Service) -> str | None:
        told, until = self._told.get(service, (None, 0.0))
        return self.seen[service] or (told if time.monotonic() < until else None)
