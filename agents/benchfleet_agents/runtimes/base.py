"""What a runtime's module provides."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable


class AgentError(Exception):
    """A failure whose message is fit for the user."""


class Tensor(NamedTuple):
    """An input as the worker sent it."""

    name: str
    dtype: str
    shape: list[int]
    data: bytearray


class Workload(NamedTuple):
    run: Callable[[], object]
    """One inference. It returns only once the device has finished."""
    reset: Callable[[], object] | None = None
    """Called between inferences, off the clock."""


@runtime_checkable
class SelfTimed(Protocol):
    """A Model that needs more than the shared timing loop."""

    def measure(self, workload: Workload, plan: dict[str, Any]) -> dict[str, Any]:
        """The fields of the `measured` event."""


@runtime_checkable
class Inspectable(Protocol):
    """A Model that answers the commands that may follow `measure`."""

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        """Run once more, as a sample does, and describe what comes out."""

    def profile(self, max_bytes: int) -> bytes:
        """End profiling, and return the runtime's trace."""


class Model(Protocol):
    def describe(self) -> dict[str, Any]:
        """The fields of the `loaded` event."""

    def bind(self, inputs: list[Tensor]) -> Workload:
        """Put the inputs in place, without running the model."""

    def explain(self, error: Exception) -> str:
        """The cause of an error that `bind` or an inference raised."""
