"""Meters measure something other than time over the timed block. A plug-in's is one of these classes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, JsonValue

from benchfleet_contract.base import Name, Request
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.metrics import MetricValue
from benchfleet_contract.plugins import Plugins
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.transports.base import Process

METERS: Plugins[type] = Plugins("benchfleet.meters", "meter", type)


class MeterError(BenchfleetError):
    """Why a meter gives no number."""


class Meter(ABC):
    """Gives metrics of its own for every run. One is made for each measurement, before the cool-down."""

    def __init__(self, device: LabDevice, agent: Process, options: Any) -> None:
        self.device, self.agent, self.options = device, agent, options

    @abstractmethod
    def start(self) -> None:
        """The timed block has begun. The agent doesn't wait for this."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def read(self, calls: int) -> Mapping[str, MetricValue]:
        """Of the last `start` and `stop`, between which the model or function was called so often."""

    def close(self) -> None:  # noqa: B027 - most have nothing to release
        """Called however the measurement ends."""


class Reading(NamedTuple):
    """The mean power between two times of the worker's monotonic clock."""

    since: float
    until: float
    watts: float


class PowerOptions(Request):
    lag: float | None = Field(None, ge=0, le=120)
    """Seconds for which its readings may still show what came before."""
    covers: Name | None = None


class PowerMeter(ABC):
    """Records a device's power for `--energy`. Which readings count is decided in `energy.py`."""

    Options: ClassVar[type[PowerOptions]] = PowerOptions
    covers = "the device"
    """What draws the power. Energy is compared only where this and the meter's name agree."""
    lag_s = 0.2
    least_s = 3.0
    """How long it must read for, after its lag."""
    may_freeze = False
    """Whether it repeats a reading for long, so that one that hasn't moved means nothing."""

    def __init__(self, device: LabDevice, options: JsonValue) -> None:
        self.device = device
        self.options: Any = self.Options.model_validate(options)
        self.held = ExitStack()
        """Closed however the measurement ends."""

    @abstractmethod
    def open(self) -> None:
        """Begin to record, or raise MeterError."""

    @abstractmethod
    def readings(self) -> Sequence[Reading]:
        """All so far, in order. It is never called during the timed block. MeterError once it has failed."""

    def check(self) -> None:  # noqa: B027 - most have nothing to check
        """After the run: raise MeterError if its readings can't be trusted."""

    def why_silent(self) -> str:
        """What it can add, if no reading comes."""
        return ""
