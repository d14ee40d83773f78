"""What the steps of one attempt share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

from benchfleet_contract.attempts import Phase
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import Claim
from benchfleet_contract.limits import MAX_SAMPLES
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.containment.confinement import Confinement, confined, current_confinement
from benchfleet_worker.devices.host import CpuDevice, host_resource
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.storage.claims import claimed, lock_folder
from benchfleet_worker.transports.local import LocalTransport


class Announce(Protocol):
    def __call__(self, phase: Phase, detail: str | None = None) -> None: ...


@dataclass(frozen=True)
class OwnHost:
    """The worker's machine, which any job may borrow for work that is not timed."""

    transport: LocalTransport
    config: WorkerConfig
    confinement: Callable[[], Confinement | None]

    @contextmanager
    def cpu(self, context: "AttemptContext") -> Iterator[CpuDevice]:
        """A job that has no claim on it waits until nothing is being timed there."""
        is_held = host_resource() in context.held.report.claims
        claims: dict[str, Claim] = {} if is_held else {host_resource(): "exclusive"}
        waiting = partial(context.announce, "measuring", "waiting for another run on this host")
        with (
            claimed(lock_folder(), claims, context.stop, waiting),
            confined(current_confinement() or self.confinement()),
        ):
            yield CpuDevice("own", self.transport, (), self.config)


@dataclass
class AttemptContext:
    case: Case
    held: HeldDevice
    stop: threading.Event
    announce: Announce
    home: Path
    log: list[str] = field(default_factory=list)
    max_samples: int = MAX_SAMPLES
    least_warmup_s: float | None = None
    may_extend: bool = False
    host: OwnHost | None = None

    def pushing(self, detail: str | None = None) -> None:
        self.announce("pushing", detail)
