"""The ways an attempt ends early."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchfleet_contract.errors import BenchfleetError


class JobFault(BenchfleetError):
    """The model or its settings are at fault, or a person must act. Trying again would change nothing."""


class WrongAnswer(JobFault):
    """The model's outputs failed a check, so no run of the job may be kept."""


class LabFault(BenchfleetError):
    """A device, link or disk is at fault. The job is tried again."""


class Stopped(BenchfleetError):
    """The attempt was cancelled or lost its lease, or the worker is shutting down."""


class ClocksUntouched(JobFault):
    """A device refused to lock its clocks, so there is nothing to undo."""


@contextmanager
def blaming(title: str) -> Iterator[None]:
    """Names the side or stage in which a fault came."""
    try:
        yield
    except JobFault as fault:
        raise JobFault(f"{title}: {fault}") from fault
    except LabFault as fault:
        raise LabFault(f"{title}: {fault}") from fault
